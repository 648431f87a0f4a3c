// `bar` and `barrier`: a block's sixteen numbered barriers, and the barrier of a warp.
//
// `.aligned` is the program's promise that whole warps arrive together. Analysis finds that out for itself.

import type { Builder, Value } from '@ptx2spirv/ir';
import { type InstructionDeclaration, instruction } from '../forms/declaration.js';
import { meetLanes } from '../warps/lanes.js';

interface Meeting {
  readonly a: Value;
  readonly b: Value | undefined;
}

function meet(builder: Builder, kind: 'sync' | 'arrive' | 'count', { a, b }: Meeting, ...said: Value[]): Value {
  const operands = [builder.and(a, 15), b ?? builder.constant('i32', 0), ...said];
  return builder.append('barrier', kind === 'count' ? 'i32' : 'void', operands, kind);
}

/** The four forms, under one of their names. `aligned` is the modifier that the name allows. */
function blockBarriers(name: string, aligned: '' | '{.aligned}', since: string): InstructionDeclaration[] {
  const operands = { a: { range: [0, 15] }, b: { multipleOf: 32 } } as const;
  const reduction = { name: `${name}.red`, since, sinceWith: { red: '2.0 sm_20' }, operands };
  const spelled = name as 'bar';
  const more = aligned as '';
  return [
    instruction(`${spelled}.sync${more} a:u32{, b:u32}`, {
      name,
      since,
      sinceWith: { b: '2.0 sm_20' },
      operands,
      lower: (builder, meeting) => void meet(builder, 'sync', meeting),
    }),
    instruction(`${spelled}.arrive${more} a:u32, b:u32`, {
      name: `${name}.arrive`,
      since,
      sinceWith: { b: '2.0 sm_20' },
      operands: { ...operands, b: { multipleOf: 32, range: [32, 0xffff_ffff] } },
      lower: (builder, meeting) => void meet(builder, 'arrive', meeting),
    }),
    instruction(`${spelled}.red.popc${more}.u32 d, a{, b}, {!}c:pred`, {
      ...reduction,
      lower: (builder, meeting) => meet(builder, 'count', meeting, meeting.c),
    }),
    instruction(`${spelled}.red.op${more}.pred p, a:u32{, b:u32}, {!}c`, {
      ...reduction,
      op: ['and', 'or'],
      lower: (builder, meeting, { op }) =>
        op === 'or'
          ? builder.notEqual(meet(builder, 'count', meeting, meeting.c), 0)
          : builder.equal(meet(builder, 'count', meeting, builder.not(meeting.c)), 0),
    }),
  ];
}

/** `bar` and `barrier`, but for `barrier.cluster`. */
export const barriers: readonly InstructionDeclaration[] = [
  ...blockBarriers('bar', '', '1.0'),
  ...blockBarriers('bar.cta', '', '7.8'),
  ...blockBarriers('barrier', '{.aligned}', '6.0 sm_30'),
  ...blockBarriers('barrier.cta', '{.aligned}', '7.8 sm_30'),
  instruction('bar.warp.sync members:u32', {
    name: 'bar.warp',
    since: '6.0 sm_30',
    lower: (builder, { members }) => meetLanes(builder, members),
  }),
];
