// How Vulkan spells what both targets have. Orderings are those of the Vulkan memory model.

import type { Computation } from '@ptx2spirv/ir';
import { GlslStd450, MemorySemantics, Scope } from '@ptx2spirv/spirv';
import type { Dialect } from '../emit/function-emitter.js';

const ALL_MEMORY: number = MemorySemantics.WorkgroupMemory | MemorySemantics.UniformMemory;
const BOTH_WAYS: number =
  MemorySemantics.AcquireRelease | MemorySemantics.MakeAvailable | MemorySemantics.MakeVisible | ALL_MEMORY;

export const VULKAN: Dialect = {
  extendedSet: 'GLSL.std.450',
  extendedInstructions: new Map<Computation, number>([
    ['minimumSigned', GlslStd450.SMin],
    ['minimumUnsigned', GlslStd450.UMin],
    ['maximumSigned', GlslStd450.SMax],
    ['maximumUnsigned', GlslStd450.UMax],
    ['fusedMultiplyAdd', GlslStd450.Fma],
    ['squareRoot', GlslStd450.Sqrt],
    ['floatAbsolute', GlslStd450.FAbs],
    ['floatMinimum', GlslStd450.NMin],
    ['floatMaximum', GlslStd450.NMax],
    ['roundToEven', GlslStd450.RoundEven],
    ['roundTowardZero', GlslStd450.Trunc],
    ['roundDown', GlslStd450.Floor],
    ['roundUp', GlslStd450.Ceil],
    ['approximateSquareRoot', GlslStd450.Sqrt],
    ['approximateReciprocalRoot', GlslStd450.InverseSqrt],
    ['approximateExp2', GlslStd450.Exp2],
    ['approximateLog2', GlslStd450.Log2],
    ['approximateSine', GlslStd450.Sin],
    ['approximateCosine', GlslStd450.Cos],
  ]),
  // Vulkan has no scope wider than the device, and no ordering stronger than acquire and release.
  scopes: { block: Scope.Workgroup, device: Scope.Device, system: Scope.Device },
  semantics: {
    weak: MemorySemantics.Relaxed,
    volatile: MemorySemantics.Relaxed,
    relaxed: MemorySemantics.Relaxed,
    acquire: MemorySemantics.Acquire | MemorySemantics.MakeVisible | ALL_MEMORY,
    release: MemorySemantics.Release | MemorySemantics.MakeAvailable | ALL_MEMORY,
    acquireRelease: BOTH_WAYS,
    sequential: BOTH_WAYS,
  },
};
