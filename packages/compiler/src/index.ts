export type { Diagnostic } from '@ptx2spirv/ast';
export * from '@ptx2spirv/codegen';
