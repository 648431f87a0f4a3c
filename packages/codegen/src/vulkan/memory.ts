// Shared and local memory under logical addressing, where a pointer cannot be cast. Each is an array that every kernel
// of the module uses, whose length is a specialization constant. With explicit layout, shared memory is one array for
// each type of access, all laid over each other; without it, a pass has left accesses of a single type.

import { type Type, widthOf } from '@ptx2spirv/ir';
import { Capability, Decoration, type Id, Op, StorageClass } from '@ptx2spirv/spirv';
import { WIDEST_ACCESS } from '../emit/kernels.js';
import type { VulkanModuleEmitter } from './module-emitter.js';

/** A variable, and the indices that lead from it to its array. */
interface View {
  readonly variable: Id;
  readonly path: readonly Id[];
}

export class Arrays {
  readonly #module: VulkanModuleEmitter;
  readonly #views = { shared: new Map<Id, View>(), local: new Map<Id, View>() };

  constructor(module: VulkanModuleEmitter) {
    this.#module = module;
  }

  /** The array through which accesses of this type reach a space. */
  view(space: 'shared' | 'local', element: Type, lanes: number): View {
    const type = this.#module.vectorType(element, lanes);
    const views = this.#views[space];
    let view = views.get(type);
    if (view === undefined) {
      const stride = (widthOf(element) / 8) * lanes;
      const laidOut = space === 'shared' && this.#module.has('explicitWorkgroupLayout');
      if (!laidOut && views.size > 0) throw new Error(`a pass should have left one type of access to ${space} memory`);
      view = laidOut ? this.#laidOutView(type, stride, widthOf(element)) : this.#plainView(space, type, stride);
      views.set(type, view);
    }
    return view;
  }

  variablesOf(space: 'shared' | 'local'): Id[] {
    return [...this.#views[space].values()].map(({ variable }) => variable);
  }

  #plainView(space: 'shared' | 'local', type: Id, stride: number): View {
    const { spirv } = this.#module;
    const storage = space === 'shared' ? StorageClass.Workgroup : StorageClass.Private;
    return { variable: spirv.variable(storage, spirv.types.array(type, this.#length(space, stride))), path: [] };
  }

  #laidOutView(type: Id, stride: number, width: number): View {
    const module = this.#module;
    const { spirv } = module;
    module.require('explicitWorkgroupLayout');
    spirv.capability(Capability.WorkgroupMemoryExplicitLayoutKHR);
    if (width === 8) spirv.capability(Capability.WorkgroupMemoryExplicitLayout8BitAccessKHR);
    if (width === 16) spirv.capability(Capability.WorkgroupMemoryExplicitLayout16BitAccessKHR);
    const variable = spirv.variable(
      StorageClass.Workgroup,
      module.blockOf(type, stride, this.#length('shared', stride)),
    );
    spirv.decorate(variable, Decoration.Aliased);
    return { variable, path: [module.constant('i32', 0)] };
  }

  /** The elements in the space's bytes, rounded up to a whole number of the widest access, and never none. */
  #length(space: 'shared' | 'local', stride: number): Id {
    const module = this.#module;
    const word = (value: number): Id => module.constant('i32', value);
    const bytes =
      space === 'local'
        ? module.specialized('localBytes')
        : module.fold(Op.IAdd, [module.specialized('sharedBytes'), module.specialized('dynamicSharedSize')]);
    const isEmpty = module.fold(Op.IEqual, [bytes, word(0)], 'bool');
    const last = module.fold(Op.Select, [isEmpty, word(0), module.fold(Op.ISub, [bytes, word(1)])]);
    const whole = module.fold(Op.IAdd, [module.fold(Op.BitwiseOr, [last, word(WIDEST_ACCESS - 1)]), word(1)]);
    return module.fold(Op.ShiftRightLogical, [whole, word(Math.log2(stride))]);
  }
}
