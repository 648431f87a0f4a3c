// `st`.

import { widthOf } from '@ptx2spirv/ir';
import { accessWide } from '../atomics/wide.js';
import { CACHE_POLICY } from '../copies/cache-hint.js';
import { irTypeOf } from '../forms/data-types.js';
import { type InstructionDeclaration, instruction } from '../forms/declaration.js';
import {
  ACCESS_LEVELS,
  ACCESS_TYPES,
  checkAccess,
  forEachPiece,
  isWide,
  L1_PRIORITIES,
  L2_PRIORITIES,
  orderingOf,
  needsLock,
  VECTORS,
} from './accesses.js';
import { SCOPES } from './ordering.js';

export const stores: readonly InstructionDeclaration[] = [
  instruction(
    'st{.mmio}{.sem}{.scope}{.ss}{.cop}{.level1}{.level2}{.L2::cache_hint}{.vec}.type [a], b<vec>{, policy:b64}',
    {
      sem: ['weak', 'volatile', 'relaxed', 'release'],
      scope: SCOPES,
      ss: ['global', 'local', 'param', 'param::func', 'shared', 'shared::cta', 'shared::cluster'],
      cop: ['wb', 'cg', 'cs', 'wt'],
      level1: L1_PRIORITIES,
      level2: L2_PRIORITIES,
      vec: VECTORS,
      type: ACCESS_TYPES,
      operands: { b: { wider: true, sink: isWide }, policy: CACHE_POLICY },
      sinceWith: ACCESS_LEVELS,
      check: checkAccess,
      unconfirmed: isWide,
      lower: (builder, { a, b }, modifiers) => {
        if (needsLock(modifiers)) {
          accessWide(builder, a, b);
          return;
        }
        const element = irTypeOf(modifiers.type);
        const options = orderingOf(modifiers);
        if (b.every((value) => value.operation !== 'undefined')) {
          forEachPiece(builder, a, element, b.length, (pointer, first, lanes) => {
            builder.store(a.space, pointer, b.slice(first, first + lanes), options);
          });
          return;
        }
        // `_` arrives as an undefined value, and the memory under it is left alone.
        b.forEach((value, lane) => {
          if (value.operation === 'undefined') return;
          builder.store(a.space, builder.add(a.pointer, (lane * widthOf(element)) / 8), value, options);
        });
      },
    },
  ),
];
