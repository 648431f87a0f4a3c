// How OpenCL spells what both targets have.

import type { Computation } from '@ptx2spirv/ir';
import { MemorySemantics, OpenClStd, Scope } from '@ptx2spirv/spirv';
import type { Dialect } from '../emit/function-emitter.js';

const ALL_MEMORY: number = MemorySemantics.WorkgroupMemory | MemorySemantics.CrossWorkgroupMemory;

export const OPENCL: Dialect = {
  extendedSet: 'OpenCL.std',
  extendedInstructions: new Map<Computation, number>([
    ['multiplyHighSigned', OpenClStd.s_mul_hi],
    ['multiplyHighUnsigned', OpenClStd.u_mul_hi],
    ['minimumSigned', OpenClStd.s_min],
    ['minimumUnsigned', OpenClStd.u_min],
    ['maximumSigned', OpenClStd.s_max],
    ['maximumUnsigned', OpenClStd.u_max],
    ['countLeadingZeros', OpenClStd.clz],
    ['fusedMultiplyAdd', OpenClStd.fma],
    ['squareRoot', OpenClStd.sqrt],
    ['floatAbsolute', OpenClStd.fabs],
    ['floatMinimum', OpenClStd.fmin],
    ['floatMaximum', OpenClStd.fmax],
    ['roundToEven', OpenClStd.rint],
    ['roundTowardZero', OpenClStd.trunc],
    ['roundDown', OpenClStd.floor],
    ['roundUp', OpenClStd.ceil],
    ['approximateSquareRoot', OpenClStd.sqrt],
    ['approximateReciprocalRoot', OpenClStd.rsqrt],
    ['approximateExp2', OpenClStd.exp2],
    ['approximateLog2', OpenClStd.log2],
    ['approximateSine', OpenClStd.sin],
    ['approximateCosine', OpenClStd.cos],
  ]),
  scopes: { block: Scope.Workgroup, device: Scope.Device, system: Scope.CrossDevice },
  semantics: {
    weak: MemorySemantics.Relaxed,
    volatile: MemorySemantics.Relaxed,
    relaxed: MemorySemantics.Relaxed,
    acquire: MemorySemantics.Acquire | ALL_MEMORY,
    release: MemorySemantics.Release | ALL_MEMORY,
    acquireRelease: MemorySemantics.AcquireRelease | ALL_MEMORY,
    sequential: MemorySemantics.SequentiallyConsistent | ALL_MEMORY,
  },
};
