// Versions and targets that many of the architecture-specific instructions have in common.

/** The data-centre Blackwell chips, which have tensor memory. */
export const TENSOR_MEMORY_TARGETS: string = '8.6 sm_100a sm_101a | 8.8 sm_100f sm_101f';

/** The consumer Blackwell chips. */
export const SM_120_TARGETS: string = '8.7 sm_120a | 8.8 sm_120f';

/** Every Blackwell chip, as a specific architecture or a family. */
export const BLACKWELL_TARGETS: string = `${TENSOR_MEMORY_TARGETS} | ${SM_120_TARGETS}`;

/** Hopper and every Blackwell chip, as a specific architecture or a family. */
export const HOPPER_AND_BLACKWELL_TARGETS: string = `sm_90a | ${BLACKWELL_TARGETS}`;
