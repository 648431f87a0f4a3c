// Every instruction of the PTX manual, family by family.

import { comparisons } from './compare/select.js';
import { transfers } from './control/transfers.js';
import { packedConversions } from './convert/packed.js';
import { scalarConversions } from './convert/scalar.js';
import { approximations } from './float/approximate.js';
import { roundedArithmetic } from './float/rounded.js';
import { signsAndExtremes } from './float/signs.js';
import { atomics } from './atomics/atom.js';
import { fences } from './atomics/fences.js';
import { barriers } from './barriers/bar.js';
import { memoryBarriers } from './barriers/mbarrier.js';
import { shuffles } from './warps/shfl.js';
import { votes } from './warps/votes.js';
import { warpReductions } from './warps/redux.js';
import { matrixMoves } from './matrices/moves.js';
import { matrixProducts } from './matrices/mma.js';
import { opaqueMatrices } from './matrices/wmma.js';
import { asynchronousCopies } from './copies/cp-async.js';
import { bulkCopies } from './copies/bulk-copies.js';
import { tensorCopies } from './copies/tensor-copies.js';
import { clusters } from './clusters/clusters.js';
import { multimem } from './multimem/multimem.js';
import { textures } from './textures/textures.js';
import { surfaces } from './textures/surfaces.js';
import { warpgroupProducts } from './tensor-cores/wgmma.js';
import { tensorMemory } from './tensor-cores/tcgen05.js';
import type { InstructionDeclaration } from './forms/declaration.js';
import { bitFields } from './integer/bit-fields.js';
import { carryChain } from './integer/carry.js';
import { integerProducts } from './integer/products.js';
import { integerSums } from './integer/sums.js';
import { bitwise } from './logic/bitwise.js';
import { permutation } from './logic/permute.js';
import { addressConversions } from './memory/addresses.js';
import { hints } from './memory/hints.js';
import { loads } from './memory/loads.js';
import { moves } from './memory/moves.js';
import { stackInstructions } from './memory/stack.js';
import { stores } from './memory/stores.js';
import { scalarVideo } from './video/scalar.js';
import { simdVideo } from './video/simd.js';

/** The declarations of all of PTX's instructions. */
export const builtInInstructions: readonly InstructionDeclaration[] = [
  // Data movement and control flow.
  ...moves,
  ...loads,
  ...stores,
  ...addressConversions,
  ...stackInstructions,
  ...hints,
  ...transfers,

  // One thread's computations.
  ...integerSums,
  ...integerProducts,
  ...carryChain,
  ...bitFields,
  ...bitwise,
  permutation,
  ...roundedArithmetic,
  ...approximations,
  ...signsAndExtremes,
  ...comparisons,
  ...scalarConversions,
  ...packedConversions,
  ...scalarVideo,
  ...simdVideo,

  // Threads working together.
  ...atomics,
  ...fences,
  ...barriers,
  ...memoryBarriers,
  ...shuffles,
  ...votes,
  ...warpReductions,
  ...matrixMoves,
  ...matrixProducts,
  ...opaqueMatrices,
  ...asynchronousCopies,

  // Hardware that our targets lack.
  ...bulkCopies,
  ...tensorCopies,
  ...clusters,
  ...multimem,
  ...textures,
  ...surfaces,
  ...warpgroupProducts,
  ...tensorMemory,
];
