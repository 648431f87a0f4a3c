// Turns PTX's barriers and warp operations into what a device has. docs/architecture.md describes the forms.

import {
  calleesFirst,
  type IrFunction,
  type IrModule,
  type Kernel,
  rewriteInstructions,
  type Value,
} from '@ptx2spirv/ir';
import { inlineCalls } from '../calls/inline-calls.js';
import { simplifyFunction } from '../cleanup/simplify.js';
import { promoteRegisters } from '../ssa/build-ssa.js';
import { chooseForm, type GeneralForm, type SynchronisationOptions } from './choose-form.js';
import { deferExits } from './fast/defer-exits.js';
import { lowerFastForm } from './fast/lower-fast-form.js';
import { useSubgroups } from './fast/native-warps.js';
import { lowerGeneralForm } from './general/lower-general-form.js';
import { findInstructions, isSite } from './sites.js';

/** Why a kernel had to take the slow, general form. */
export interface GeneralFormNote {
  readonly kernel: string;
  readonly reason: string;
  readonly line: number;
}

/**
 * Lowers every barrier, warp operation and `yield`, and says which kernels took the general form.
 * Assumes reducible graphs in SSA form, concrete address spaces, and frames that are laid out.
 */
export function lowerSynchronisation(module: IrModule, device: SynchronisationOptions): GeneralFormNote[] {
  const synchronising = gatherSites(module);
  const notes: GeneralFormNote[] = [];
  for (const owner of synchronising) {
    const general = owner.kernel && lowerKernel(module, owner, owner.kernel, device);
    if (general !== undefined) notes.push({ kernel: owner.name, reason: general.reason, line: general.line });
  }
  // The only calls left to these are from kernels whose warps are subgroups.
  for (const owner of synchronising) {
    if (isMatrixProduct(owner)) rewriteInstructions(module, owner, useSubgroups);
    else if (owner.kernel === undefined) module.functions.delete(owner.name);
  }
  return notes;
}

/** Inlines the functions that hold sites, so that each kernel can be judged whole, and gives all that do. */
function gatherSites(module: IrModule): Set<IrFunction> {
  const synchronising = new Set<IrFunction>();
  // A matrix product stays a call for now, as a back end may have something better than its body.
  const isInlined = (callee: IrFunction): boolean => synchronising.has(callee) && !isMatrixProduct(callee);
  const needsInlining = (instruction: Value): boolean =>
    instruction.operation === 'call' && isInlined(instruction.data);
  for (const owner of calleesFirst(module)) {
    promoteRegisters(owner);
    const found = findInstructions(owner, (instruction) => isSite(instruction) || needsInlining(instruction));
    if (found.length === 0) continue;
    synchronising.add(owner);
    if (!found.some(needsInlining)) continue;
    inlineCalls(module, owner, isInlined);
    if (owner.kernel !== undefined) simplifyFunction(module, owner);
  }
  return synchronising;
}

function lowerKernel(
  module: IrModule,
  owner: IrFunction,
  kernel: Kernel,
  device: SynchronisationOptions,
): GeneralForm | undefined {
  let form = chooseForm(owner, kernel, device);
  if (form.kind === 'fast' && form.earlyExits !== undefined && !deferExits(module, owner, form.earlyExits)) {
    form = { kind: 'general', reason: 'threads may exit while others have a barrier ahead', line: owner.line };
  }
  if (form.kind === 'general' || !form.nativeWarps) {
    const callsProduct = (value: Value): boolean => value.operation === 'call' && isMatrixProduct(value.data);
    while (findInstructions(owner, callsProduct).length > 0) inlineCalls(module, owner, isMatrixProduct);
  }
  if (form.kind === 'general') {
    lowerGeneralForm(module, owner, device.sharedBytes);
    return form;
  }
  lowerFastForm(module, owner, form.nativeWarps, device.sharedBytes);
  return undefined;
}

function isMatrixProduct(owner: IrFunction): boolean {
  return owner.matrixProduct !== undefined;
}
