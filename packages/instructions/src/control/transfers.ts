// Branches, calls and the ways for a thread to end. `.uni` promises that a warp stays together, which changes no result.

import { type InstructionDeclaration, instruction } from '../forms/declaration.js';

export const transfers: readonly InstructionDeclaration[] = [
  instruction('bra{.uni} target:label', { lower: (builder, { target }) => builder.jump(target) }),

  instruction('brx.idx{.uni} index:u32, targets:labels', {
    name: 'brx.idx',
    since: '6.0 sm_30',
    lower: (builder, { index, targets }) => {
      const outOfRange = builder.createBlock();
      builder.end('switch', [index], [...targets, outOfRange]);
      builder.block = outOfRange;
      builder.fault('badBranch');
    },
  }),

  instruction('call{.uni} site:call', { lower: (_builder, { site }) => site.invoke() }),
  instruction('ret{.uni}', { lower: (_builder, _operands, _modifiers, context) => context.leave() }),
  instruction('exit', { lower: (builder) => builder.exit() }),
  instruction('trap', { lower: (builder) => builder.fault('trap') }),

  // With no debugger to stop in, NVIDIA's driver fails the launch too.
  instruction('brkpt', { since: 'sm_11', lower: (builder) => builder.fault('trap') }),
];
