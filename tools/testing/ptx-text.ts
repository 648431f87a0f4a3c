// Random PTX text: modules whose syntax is right though they mean nothing, and damage to any text.

import fc from 'fast-check';

type Text = fc.Arbitrary<string>;

const pick = (choices: string): Text => fc.constantFrom(...choices.split(' '));
const maybe = (part: Text): Text => fc.option(part, { nil: '', freq: 2 });
const either = (...parts: Text[]): Text => fc.oneof(...parts);
const several = (part: Text, separator: string, minLength: number = 1): Text =>
  fc.array(part, { minLength, maxLength: 4 }).map((parts) => parts.join(separator));

/** A template whose holes are drawn at random. */
function text(fixed: TemplateStringsArray, ...holes: Text[]): Text {
  return fc.tuple(...holes).map((drawn) => String.raw({ raw: fixed }, ...drawn));
}

/** A leaf, or up to `depth` levels of what `grow` makes from the level below. */
function nested(depth: number, leaf: Text, grow: (inner: Text) => Text): Text {
  return depth === 0 ? leaf : either(leaf, grow(nested(depth - 1, leaf, grow)));
}

const wide: fc.Arbitrary<bigint> = fc.bigInt({ min: 0n, max: 2n ** 64n - 1n });
const hexadecimal = (digits: number): Text => wide.map((bits) => bits.toString(16).padStart(16, '0').slice(-digits));
const name: Text = pick('a %r1 $L__BB0_1 _x add ret generic %tid f32');
const nameOrSink: Text = either(name, pick('_'));
const integer: Text = either(pick('0 7 017 0b101 0xFFU WARP_SZ'), wide.map(String));
const float32: Text = text`0f${hexadecimal(8)}`;
const type: Text = pick('.b8 .b32 .u64 .f16x2 .pred');
const constant: Text = nested(
  3,
  either(integer, pick('1. .25 1e3 6.02E+23 0.0'), text`0d${hexadecimal(16)}`),
  (inner) =>
    either(
      text`(${either(inner, float32)})`,
      text`${pick('+ - ! ~ (.s64) (.u64)')} ${inner}`,
      text`${inner} ${pick('* / % + - << >> < > <= >= == != & ^ | && ||')} ${inner}`,
      text`${inner} ? ${inner} : ${inner}`,
    ),
);

function anyInstruction(): Text {
  const register = text`${name}${maybe(pick('.x .b32 .h10'))}`;
  const value = either(constant, float32);
  const place = either(name, text`${name}+${constant}`, constant);
  const vector = text`{${several(either(register, nameOrSink, value), ',')}}`;
  const operand = either(
    either(register, place, value, vector, text`!${name}`, text`-${register}`, text`${name}[${place}]`),
    text`[${place}${several(text`, ${either(name, vector)}`, '', 0)}]${maybe(pick('.unified'))}`,
    text`${either(nameOrSink, vector)}|${nameOrSink}`,
    text`(${several(either(nameOrSink, value), ',', 0)})`,
  );
  const modifiers = several(text`${maybe(pick('\n /**/'))}${pick('.global .L2::128B .2d .v4 .f32')}`, '', 0);
  // An operand such as `.25` would read as a modifier, so the first is never a bare number.
  return text`${maybe(text`@${maybe(pick('!'))}${name} `)}${pick('ld add call')}${modifiers} ${maybe(text`${name}, ${several(operand, ',')}`)};`;
}

/** A module that may use any rule of the grammar. */
export function anySyntax(): Text {
  const linkage = maybe(pick('.extern .visible .weak .common'));
  const attributes = text`.attribute(${several(either(pick('.managed'), text`.unified(${integer}, ${integer})`), ',')})`;
  const qualifier = maybe(either(text`.align ${integer}`, attributes));
  const storage = text`${qualifier} ${pick('.reg .global .param .const[2]')} ${qualifier} ${maybe(pick('.v2 .v4'))} ${either(type, pick('.texref'))}`;
  const address = text`${either(name, text`generic(${name})`)}${maybe(text`+${constant}`)}`;
  const fields = text`{${several(text`${name} = ${either(name, constant)}`, ',')}}`;
  const scalar = either(constant, float32, address, fields, text`${integer}(${either(address, constant)})`);
  const initializer = nested(2, scalar, (inner) => text`{${several(inner, ',', 0)}}`);
  const range = text`${name}${maybe(text`<${integer}>`)}`;
  const array = text`${name}${maybe(text`[${maybe(integer)}]${maybe(text`[${integer}]`)}`)}${maybe(text` = ${initializer}`)}`;
  const variables = text`${linkage} ${storage} ${several(either(range, array), ',', 0)};`;

  const pointer = maybe(text`.ptr ${maybe(pick('.global .texref'))} ${maybe(text`.align ${integer}`)}`);
  const parameters = maybe(
    text`(${several(text`${storage} ${pointer} ${nameOrSink}${maybe(text`[${maybe(integer)}]`)}`, ',', 0)})`,
  );
  const directive = text`${pick('.maxntid .noreturn .abi_preserve')} ${several(integer, ',', 0)}`;
  const signature = text`${parameters} ${nameOrSink} ${parameters} ${several(directive, ' ', 0)}`;
  const prototype = text`${linkage} .func ${maybe(attributes)} ${signature}`;
  const pragma = text`.pragma ${several(pick('"nounroll" "a\\" "//"'), ',')};`;
  const target = text`.target ${several(pick('sm_90 debug'), ',')}`;
  const anywhere = either(variables, pragma, target, text`.alias ${name}, ${name};`, text`${prototype};`);

  const symbol = text`${either(name, pick('.debug_str'))}${maybe(text`+${integer}`)}`;
  const position = text`${integer} ${integer} ${integer}`;
  const loc = text`.loc ${position}${maybe(text`, function_name ${symbol}, inlined_at ${position}`)}`;
  const labelled = either(
    text`${pick('.branchtargets .calltargets')} ${several(range, ',')};`,
    text`.callprototype ${signature};`,
  );
  const simple = either(anyInstruction(), anyInstruction(), anywhere, loc, text`${name}: ${maybe(labelled)}`);
  const block = (statement: Text): Text => text`{${several(statement, '\n', 0)}}`;
  const body = block(nested(2, simple, block));
  const data = text`${type} ${either(several(text`${maybe(pick('-'))}${integer}`, ','), symbol, text`${name}-${name}`)}`;
  const item = either(
    anywhere,
    text`${prototype} ${body}`,
    text`${linkage} .entry ${name} ${parameters} ${several(either(directive, pragma), ' ', 0)} ${either(body, pick(';'))}`,
    either(
      text`.address_size ${integer}`,
      text`.file ${integer} "a b"${maybe(text`, ${several(integer, ',')}`)}`,
      text`@@DWARF .byte ${integer}`,
    ),
    text`.section .debug_info {${several(either(data, text`${name}:`), '\n', 0)}}`,
  );
  return text`.version ${pick('1.4 8.10 9.0')}\n${several(item, '\n')}`;
}

const PIECES: RegExp = /\s+|[.%$]?[\w$]+|[^]/g;
const INTRUDERS: readonly string[] = [
  ...';,:{}()[]<>@!-+|_"#\0é'.split(''),
  '/*',
  '//',
  '0',
  '-1',
  '1.5',
  '4294967296',
  '.entry',
  '.func',
  '.reg',
  '.b8',
  '.v4',
];

/** `source` with up to three of its words or marks dropped, doubled, or replaced by another or by something foreign. */
export function anyMutation(source: string): Text {
  const pieces: readonly string[] = source.match(PIECES) ?? [];
  const place = fc.constantFrom(...pieces.flatMap((piece, index) => (piece.trim() === '' ? [] : [index])));
  const edit = fc.tuple(place, place, fc.constantFrom(...INTRUDERS), fc.nat({ max: 5 }));
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => {
    const edited = [...pieces];
    for (const [at, from, intruder, how] of edits) {
      // A word of the same kind often leaves the module valid, and so reaches the later stages.
      const alike = [...pieces.slice(from), ...pieces].find((piece) => kindOf(piece) === kindOf(pieces[at]));
      edited[at] = ['', `${pieces[at]} ${pieces[at]}`, intruder, pieces[from]][how] ?? alike;
    }
    return edited.join('');
  });
}

function kindOf(piece: string): string {
  return piece.slice(0, 2).replace(/^\d.?/, '0');
}
