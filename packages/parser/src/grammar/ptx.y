// The grammar of PTX. tools/grammar builds the LALR(1) table from it, and fails on any conflict.
//
// It knows no opcode: an instruction is a guard, a mnemonic and operands. Rules about order and placement that
// deserve a better message than "unexpected token" are left to name resolution.
//
// Tokens are in capitals or quotes (lexer/tokens.ts). An action is a TypeScript expression of the rule's %type,
// in which $1, $2... are the values of its symbols, `start` and `end` are its span, and `build` is build.ts.
// UNPARSED and UNPARSED_HEAD come from error recovery, never from the lexer.

%type <Name> NAME DOT_NAME '_' name_or_sink section_symbol
%type <IntegerLiteral> INTEGER alignment
%type <FloatLiteral> FLOAT FLOAT32
%type <string> STRING DWARF_LINE FUNCTION_DIRECTIVE
%type <Mnemonic> MNEMONIC
%type <Linkage> LINKAGE
%type <StateSpace> SPACE
%type <DeclaredType> TYPE OPAQUE_TYPE CAST type
%type <number> VECTOR vector_length
%type <Unparsed> UNPARSED UNPARSED_HEAD

%type <ModuleItem[]> items
%type <ModuleItem> item
%type <TargetDirective> target
%type <Pragma> pragma
%type <AliasDirective> alias
%type <LabelStatement> label
%type <Name[]> names
%type <string[]> strings
%type <IntegerLiteral[]> integers
%type <SectionLine[]> section_lines
%type <SectionLine> section_line
%type <Linkage | undefined> linkage
%type <VariableDeclaration> variables parameter
%type <Storage> storage
%type <Qualifier[]> qualifiers
%type <Attribute[]> attribute_directive attributes
%type <Attribute> attribute
%type <Declarator[]> declarators targets
%type <Declarator> declarator target_name
%type <(IntegerLiteral | undefined)[]> dimensions
%type <PointerAttribute | undefined> pointer
%type <StateSpace | undefined> pointer_space
%type <FunctionDeclaration> kernel_head function_head
%type <SignatureSyntax> signature
%type <VariableDeclaration[]> parameter_list parameters
%type <(FunctionDirective | Pragma)[]> kernel_directives function_directives
%type <FunctionDirective> function_directive
%type <Block> block
%type <Statement[]> open_block
%type <Statement> statement
%type <SourcePosition> position
%type <Guard> guard
%type <Expression[]> operands simple_operands address_parts arguments initializers fields section_numbers
%type <Expression> operand simple_operand register vector place argument initializer field symbol_address
%type <Expression> constant value section_number section_place
%type <AddressExpression> address
%type <ApplyExpression> generic_address

%right '?' ':'
%left '||'
%left '&&'
%left '|'
%left '^'
%left '&'
%left '==' '!='
%left '<' '>' '<=' '>='
%left '<<' '>>'
%left '+' '-'
%left '*' '/' '%'
%right PREFIX

%%

// Modules

items
  :                                          { [] }
  | items item                               { build.append($1, $2) }
  ;

item
  : '.version' FLOAT                         { build.version(source, $2, start) }
  | target
  | '.address_size' INTEGER                  { { kind: 'addressSize', start, end, bits: Number($2.value) } }
  | '.file' INTEGER STRING                   { build.file($2, $3, [], start, end) }
  | '.file' INTEGER STRING ',' integers      { build.file($2, $3, $5, start, end) }
  | '.section' DOT_NAME '{' section_lines '}'  { { kind: 'section', start, end, name: $2, contents: $4 } }
  | DWARF_LINE                               { { kind: 'dwarf', start, end, text: $1 } }
  | pragma
  | alias
  | variables
  | kernel_head block                        { { ...$1, end, body: $2 } }
  | kernel_head ';'                          { { ...$1, end } }
  | function_head block                      { { ...$1, end, body: $2 } }
  | function_head ';'                        { { ...$1, end } }
  | function_head
  | UNPARSED
  | UNPARSED_HEAD block                      { { ...$1, end, body: $2 } }
  ;

target
  : '.target' names                          { { kind: 'target', start, end, names: $2 } }
  ;

pragma
  : '.pragma' strings ';'                    { { kind: 'pragma', start, end, strings: $2 } }
  ;

alias
  : '.alias' NAME ',' NAME ';'               { { kind: 'alias', start, end, name: $2, target: $4 } }
  ;

names
  : NAME                                     { [$1] }
  | names ',' NAME                           { build.append($1, $3) }
  ;

strings
  : STRING                                   { [$1] }
  | strings ',' STRING                       { build.append($1, $3) }
  ;

integers
  : INTEGER                                  { [$1] }
  | integers ',' INTEGER                     { build.append($1, $3) }
  ;

// Debug sections

section_lines
  :                                          { [] }
  | section_lines section_line               { build.appendSectionLine($1, $2) }
  ;

section_line
  : label
  | TYPE section_numbers                     { { kind: 'data', start, end, type: $1, values: $2 } }
  | TYPE section_place                       { { kind: 'data', start, end, type: $1, values: [$2] } }
  | TYPE NAME '-' NAME                       { { kind: 'data', start, end, type: $1, values: [build.binary($2, '-', $4)] } }
  | UNPARSED
  ;

section_numbers
  : section_number                           { [$1] }
  | section_numbers ',' section_number       { build.append($1, $3) }
  ;

section_number
  : INTEGER
  | '-' INTEGER                              { build.unary('-', $2, start) }
  ;

section_place
  : section_symbol
  | section_symbol '+' INTEGER               { { kind: 'offset', start, end, base: $1, offset: $3 } }
  ;

section_symbol
  : NAME
  | DOT_NAME
  ;

// Variables

variables
  : linkage storage declarators ';'          { build.variables($1, $2, undefined, $3, start, end) }
  | linkage storage ';'                      { build.variables($1, $2, undefined, [], start, end) }
  ;

linkage
  :                                          { undefined }
  | LINKAGE
  ;

storage
  : qualifiers SPACE qualifiers vector_length type                  { build.storage($1, $2, undefined, $3, $4, $5) }
  | qualifiers SPACE '[' INTEGER ']' qualifiers vector_length type  { build.storage($1, $2, $4, $6, $7, $8) }
  ;

qualifiers
  :                                          { [] }
  | qualifiers alignment                     { build.append($1, $2) }
  | qualifiers attribute_directive           { build.append($1, $2) }
  ;

alignment
  : '.align' INTEGER                         { $2 }
  ;

attribute_directive
  : '.attribute' '(' attributes ')'          { $3 }
  ;

attributes
  : attribute                                { [$1] }
  | attributes ',' attribute                 { build.append($1, $3) }
  ;

attribute
  : '.managed'                               { { kind: 'attribute', start, end, name: 'managed', values: [] } }
  | '.unified' '(' INTEGER ',' INTEGER ')'   { { kind: 'attribute', start, end, name: 'unified', values: [$3, $5] } }
  ;

vector_length
  :                                          { 1 }
  | VECTOR
  ;

type
  : TYPE
  | OPAQUE_TYPE
  ;

declarators
  : declarator                               { [$1] }
  | declarators ',' declarator               { build.append($1, $3) }
  ;

declarator
  : NAME '<' INTEGER '>'                     { build.declarator($1, $3, [], undefined, end) }
  | NAME                                     { build.declarator($1, undefined, [], undefined, end) }
  | NAME '=' initializer                     { build.declarator($1, undefined, [], $3, end) }
  | NAME dimensions                          { build.declarator($1, undefined, $2, undefined, end) }
  | NAME dimensions '=' initializer          { build.declarator($1, undefined, $2, $4, end) }
  ;

dimensions
  : '[' ']'                                  { [undefined] }
  | '[' INTEGER ']'                          { [$2] }
  | dimensions '[' INTEGER ']'               { build.append($1, $3) }
  ;

initializer
  : value
  | symbol_address
  | INTEGER '(' symbol_address ')'           { { kind: 'apply', start, end, operator: $1, operand: $3 } }
  | INTEGER '(' constant ')'                 { { kind: 'apply', start, end, operator: $1, operand: $3 } }
  | '{' '}'                                  { { kind: 'vector', start, end, elements: [] } }
  | '{' initializers '}'                     { { kind: 'vector', start, end, elements: $2 } }
  | '{' fields '}'                           { { kind: 'vector', start, end, elements: $2 } }
  ;

initializers
  : initializer                              { [$1] }
  | initializers ',' initializer             { build.append($1, $3) }
  ;

symbol_address
  : NAME
  | NAME '+' constant                        { { kind: 'offset', start, end, base: $1, offset: $3 } }
  | generic_address
  | generic_address '+' constant             { { kind: 'offset', start, end, base: $1, offset: $3 } }
  ;

generic_address
  : NAME '(' NAME ')'                        { { kind: 'apply', start, end, operator: $1, operand: $3 } }
  ;

fields
  : field                                    { [$1] }
  | fields ',' field                         { build.append($1, $3) }
  ;

field
  : NAME '=' NAME                            { { kind: 'field', start, end, name: $1, value: $3 } }
  | NAME '=' constant                        { { kind: 'field', start, end, name: $1, value: $3 } }
  ;

// Kernels and functions

kernel_head
  : linkage '.entry' NAME kernel_directives                 { build.kernel($1, $3, [], $4, start, end) }
  | linkage '.entry' NAME parameter_list kernel_directives  { build.kernel($1, $3, $4, $5, start, end) }
  ;

function_head
  : linkage '.func' signature                      { build.deviceFunction($1, [], $3, start, end) }
  | linkage '.func' attribute_directive signature  { build.deviceFunction($1, $3, $4, start, end) }
  ;

signature
  : name_or_sink function_directives                                { build.signature([], $1, [], $2) }
  | name_or_sink parameter_list function_directives                 { build.signature([], $1, $2, $3) }
  | parameter_list name_or_sink function_directives                 { build.signature($1, $2, [], $3) }
  | parameter_list name_or_sink parameter_list function_directives  { build.signature($1, $2, $3, $4) }
  ;

name_or_sink
  : NAME
  | '_'
  ;

parameter_list
  : '(' ')'                                  { [] }
  | '(' parameters ')'                       { $2 }
  ;

parameters
  : parameter                                { [$1] }
  | parameters ',' parameter                 { build.append($1, $3) }
  ;

parameter
  : storage pointer name_or_sink                  { build.parameter($1, $2, $3, [], start, end) }
  | storage pointer name_or_sink '[' ']'          { build.parameter($1, $2, $3, [undefined], start, end) }
  | storage pointer name_or_sink '[' INTEGER ']'  { build.parameter($1, $2, $3, [$5], start, end) }
  ;

pointer
  :                                          { undefined }
  | alignment                                { { kind: 'pointer', start, end, space: undefined, alignment: $1 } }
  | '.ptr' pointer_space                     { { kind: 'pointer', start, end, space: $2, alignment: undefined } }
  | '.ptr' pointer_space alignment           { { kind: 'pointer', start, end, space: $2, alignment: $3 } }
  ;

// OpenCL compilers write an opaque type here, as in `.param .u64 .ptr .texref image`.
pointer_space
  :                                          { undefined }
  | SPACE
  | OPAQUE_TYPE                              { 'tex' }
  ;

kernel_directives
  :                                          { [] }
  | kernel_directives function_directive     { build.append($1, $2) }
  | kernel_directives pragma                 { build.append($1, $2) }
  ;

function_directives
  :                                          { [] }
  | function_directives function_directive   { build.append($1, $2) }
  ;

function_directive
  : FUNCTION_DIRECTIVE                       { { kind: 'functionDirective', start, end, name: $1, values: [] } }
  | FUNCTION_DIRECTIVE integers              { { kind: 'functionDirective', start, end, name: $1, values: $2 } }
  ;

// Statements

block
  : open_block '}'                           { { kind: 'block', start, end, statements: $1 } }
  ;

open_block
  : '{'                                      { [] }
  | open_block statement                     { build.append($1, $2) }
  ;

statement
  : MNEMONIC ';'                             { build.instruction(undefined, $1, [], start, end) }
  | MNEMONIC operands ';'                    { build.instruction(undefined, $1, $2, start, end) }
  | guard MNEMONIC ';'                       { build.instruction($1, $2, [], @2, end) }
  | guard MNEMONIC operands ';'              { build.instruction($1, $2, $3, @2, end) }
  | label
  | block
  | variables
  | function_head ';'                        { { ...$1, end } }
  | alias
  | pragma
  | target
  | '.loc' position                          { build.loc($2, undefined, undefined, start, end) }
  | '.loc' position ',' 'function_name' section_place ',' 'inlined_at' position  { build.loc($2, $5, $8, start, end) }
  | label '.branchtargets' targets ';'       { { kind: 'branchTargets', start, end, label: $1.name, targets: $3 } }
  | label '.calltargets' targets ';'         { { kind: 'callTargets', start, end, label: $1.name, targets: $3 } }
  | label '.callprototype' signature ';'     { { kind: 'callPrototype', start, end, label: $1.name, ...$3 } }
  | UNPARSED
  ;

label
  : NAME ':'                                 { { kind: 'label', start, end, name: $1 } }
  ;

guard
  : '@' NAME                                 { { kind: 'guard', start, end, negated: false, predicate: $2 } }
  | '@' '!' NAME                             { { kind: 'guard', start, end, negated: true, predicate: $3 } }
  ;

position
  : INTEGER INTEGER INTEGER                  { { file: Number($1.value), line: Number($2.value), column: Number($3.value) } }
  ;

targets
  : target_name                              { [$1] }
  | targets ',' target_name                  { build.append($1, $3) }
  ;

target_name
  : NAME                                     { build.declarator($1, undefined, [], undefined, end) }
  | NAME '<' INTEGER '>'                     { build.declarator($1, $3, [], undefined, end) }
  ;

// Operands

operands
  : operand                                  { [$1] }
  | operands ',' operand                     { build.append($1, $3) }
  ;

operand
  : NAME
  | '_'
  | NAME DOT_NAME                            { build.select($1, $2.name.slice(1), end) }
  | NAME TYPE                                { build.select($1, $2, end) }
  | value
  | vector
  | address
  | address '.unified'                       { build.select($1, 'unified', end) }
  | '!' NAME                                 { build.unary('!', $2, start) }
  | '-' register                             { build.unary('-', $2, start) }
  | NAME '+' constant                        { { kind: 'offset', start, end, base: $1, offset: $3 } }
  | NAME '[' place ']'                       { { kind: 'index', start, end, base: $1, index: $3 } }
  | name_or_sink '|' name_or_sink            { { kind: 'pair', start, end, elements: [$1, $3] } }
  | vector '|' name_or_sink                  { { kind: 'pair', start, end, elements: [$1, $3] } }
  // A list of one constant is also a constant in brackets, and is read as that.
  | '(' ')'                                  { { kind: 'list', start, end, elements: [] } }
  | '(' name_or_sink ')'                     { { kind: 'list', start, end, elements: [$2] } }
  | '(' arguments ')'                        { { kind: 'list', start, end, elements: $2 } }
  ;

// A selector can be spelt like a type: `%r0.b32` is bytes 3 and 2.
register
  : NAME
  | NAME DOT_NAME                            { build.select($1, $2.name.slice(1), end) }
  | NAME TYPE                                { build.select($1, $2, end) }
  ;

vector
  : '{' simple_operands '}'                  { { kind: 'vector', start, end, elements: $2 } }
  ;

simple_operands
  : simple_operand                           { [$1] }
  | simple_operands ',' simple_operand       { build.append($1, $3) }
  ;

simple_operand
  : register
  | '_'
  | value
  ;

address
  : '[' address_parts ']'                    { { kind: 'address', start, end, elements: $2 } }
  ;

address_parts
  : place                                    { [$1] }
  | address_parts ',' register               { build.append($1, $3) }
  | address_parts ',' vector                 { build.append($1, $3) }
  ;

place
  : NAME
  | NAME '+' constant                        { { kind: 'offset', start, end, base: $1, offset: $3 } }
  | constant
  ;

arguments
  : argument ',' argument                    { [$1, $3] }
  | arguments ',' argument                   { build.append($1, $3) }
  ;

argument
  : name_or_sink
  | value
  ;

// Constants

// A `0f` literal takes part in an expression only in brackets.
value
  : constant
  | FLOAT32
  ;

constant
  : INTEGER
  | FLOAT
  | '(' constant ')'                         { { kind: 'list', start, end, elements: [$2] } }
  | '(' FLOAT32 ')'                          { { kind: 'list', start, end, elements: [$2] } }
  | '+' constant %prec PREFIX                { build.unary('+', $2, start) }
  | '-' constant %prec PREFIX                { build.unary('-', $2, start) }
  | '!' constant %prec PREFIX                { build.unary('!', $2, start) }
  | '~' constant %prec PREFIX                { build.unary('~', $2, start) }
  | '(' CAST ')' constant %prec PREFIX       { build.unary($2 === 's64' ? '(.s64)' : '(.u64)', $4, start) }
  | constant '*' constant                    { build.binary($1, '*', $3) }
  | constant '/' constant                    { build.binary($1, '/', $3) }
  | constant '%' constant                    { build.binary($1, '%', $3) }
  | constant '+' constant                    { build.binary($1, '+', $3) }
  | constant '-' constant                    { build.binary($1, '-', $3) }
  | constant '<<' constant                   { build.binary($1, '<<', $3) }
  | constant '>>' constant                   { build.binary($1, '>>', $3) }
  | constant '<' constant                    { build.binary($1, '<', $3) }
  | constant '>' constant                    { build.binary($1, '>', $3) }
  | constant '<=' constant                   { build.binary($1, '<=', $3) }
  | constant '>=' constant                   { build.binary($1, '>=', $3) }
  | constant '==' constant                   { build.binary($1, '==', $3) }
  | constant '!=' constant                   { build.binary($1, '!=', $3) }
  | constant '&' constant                    { build.binary($1, '&', $3) }
  | constant '^' constant                    { build.binary($1, '^', $3) }
  | constant '|' constant                    { build.binary($1, '|', $3) }
  | constant '&&' constant                   { build.binary($1, '&&', $3) }
  | constant '||' constant                   { build.binary($1, '||', $3) }
  | constant '?' constant ':' constant       { { kind: 'conditional', start, end, condition: $1, whenTrue: $3, whenFalse: $5 } }
  ;
