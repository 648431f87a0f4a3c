// Builds saxpy for OpenCL with the SPIR-V package alone; opencl-host.c can run it. Usage: node build-module.js OUT.spv
import { writeFileSync } from 'node:fs';
import {
  AddressingModel,
  BuiltIn,
  Decoration,
  ExecutionModel,
  MemoryModel,
  ModuleBuilder,
  Op,
  StorageClass,
} from '@ptx2spirv/spirv';

const module = new ModuleBuilder({
  version: '1.2',
  addressingModel: AddressingModel.Physical64,
  memoryModel: MemoryModel.OpenCL,
});
const { types } = module;
const [u32, u64, f32] = [types.int(32), types.int(64), types.float(32)];
const floatPointer = types.pointer(StorageClass.CrossWorkgroup, f32);

const coordinates = types.vector(u64, 3);
const globalId = module.variable(StorageClass.Input, coordinates);
module.decorate(globalId, Decoration.BuiltIn, [BuiltIn.GlobalInvocationId]);

const kernel = module.function(types.void(), [u32, f32, u64, u64]);
const [count, scale, x, y] = kernel.parameters;
const { body } = kernel;
const [inside, done] = [module.id(), module.id()];

const index = body.value(Op.CompositeExtract, u64, [body.value(Op.Load, coordinates, [globalId]), 0]);
const inRange = body.value(Op.ULessThan, types.bool(), [index, body.value(Op.UConvert, u64, [count])]);
body.statement(Op.BranchConditional, [inRange, inside, done]);

body.label(inside);
const [source, target] = [x, y].map((address) => {
  const base = body.value(Op.ConvertUToPtr, floatPointer, [address]);
  return body.value(Op.InBoundsPtrAccessChain, floatPointer, [base, index]);
});
const product = body.value(Op.FMul, f32, [scale, body.value(Op.Load, f32, [source])]);
body.statement(Op.Store, [target, body.value(Op.FAdd, f32, [product, body.value(Op.Load, f32, [target])])]);
body.statement(Op.Branch, [done]);

body.label(done);
body.statement(Op.Return);
module.entryPoint(ExecutionModel.Kernel, kernel.id, 'saxpy', [globalId]);

writeFileSync(process.argv[2], module.finish().words);
