// Walks a syntax tree.

import type { SyntaxNode } from './syntax/module.js';

/** The nodes directly inside `node`, in the order of their fields. */
export function childrenOf(node: SyntaxNode): readonly SyntaxNode[] {
  switch (node.kind) {
    case 'module':
      return node.items;
    case 'target':
      return node.names;
    case 'file':
      return node.details;
    case 'section':
      return [node.name, ...node.contents];
    case 'data':
    case 'attribute':
    case 'functionDirective':
      return node.values;
    case 'variables':
      return present([node.bank, ...node.attributes, node.alignment, node.pointer, ...node.declarators]);
    case 'pointer':
      return present([node.alignment]);
    case 'declarator':
      return present([node.name, node.count, ...node.dimensions, node.initializer]);
    case 'function':
      return present([
        ...node.attributes,
        ...node.results,
        node.name,
        ...node.parameters,
        ...node.directives,
        node.body,
      ]);
    case 'callPrototype':
      return [node.label, ...node.results, node.name, ...node.parameters, ...node.directives];
    case 'alias':
      return [node.name, node.target];
    case 'block':
      return node.statements;
    case 'instruction':
      return node.guard === undefined ? node.operands : [node.guard, ...node.operands];
    case 'guard':
      return [node.predicate];
    case 'label':
      return [node.name];
    case 'loc':
      return present([node.functionName]);
    case 'branchTargets':
    case 'callTargets':
      return [node.label, ...node.targets];
    case 'unparsed':
      return present([node.body]);
    case 'select':
      return [node.base];
    case 'index':
      return [node.base, node.index];
    case 'offset':
      return [node.base, node.offset];
    case 'apply':
      return [node.operator, node.operand];
    case 'unary':
      return [node.operand];
    case 'binary':
      return node.operands;
    case 'conditional':
      return [node.condition, node.whenTrue, node.whenFalse];
    case 'field':
      return [node.name, node.value];
    case 'list':
    case 'vector':
    case 'address':
    case 'pair':
      return node.elements;
    case 'version':
    case 'addressSize':
    case 'dwarf':
    case 'pragma':
    case 'name':
    case 'integer':
    case 'float':
      return [];
  }
}

function present(nodes: readonly (SyntaxNode | undefined)[]): SyntaxNode[] {
  return nodes.filter((node) => node !== undefined);
}

/** A function for each kind of node that matters. One that gives `'skip'` keeps the walk out of that node. */
export type Visitor = {
  readonly [Kind in SyntaxNode['kind']]?: (node: SyntaxNode & { readonly kind: Kind }) => unknown;
};

/** Calls the visitor for `root` and every node in it, each before its children. */
export function visit(root: SyntaxNode, visitor: Visitor): void {
  const pending = [root];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    const callback = visitor[node.kind] as ((node: SyntaxNode) => unknown) | undefined;
    if (callback?.(node) === 'skip') continue;
    const children = childrenOf(node);
    for (let index = children.length - 1; index >= 0; index--) pending.push(children[index]);
  }
}
