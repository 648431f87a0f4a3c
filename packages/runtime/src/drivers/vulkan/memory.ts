// Device-local buffers with addresses. The host reaches them through one staging buffer, a piece at a time.
import koffi from 'koffi';
import { RuntimeError } from '../../errors.js';
import { ALLOCATION_ALIGNMENT, type Allocation, roundUp } from '../driver.js';
import { type Handle, receive64 } from '../native.js';
import type { VulkanContext } from './context.js';
import * as Vk from './vulkan.generated.js';

const STAGING_BYTES: number = 16 * 2 ** 20;

interface BoundBuffer {
  readonly buffer: Handle;
  readonly memory: Handle;
}

export class VulkanMemory {
  readonly #context: VulkanContext;
  readonly #layout: Vk.VkPhysicalDeviceMemoryProperties;
  #staging: (BoundBuffer & { readonly bytes: Uint8Array }) | undefined;

  constructor(context: VulkanContext) {
    const { vk, physical } = context;
    this.#context = context;
    this.#layout = vk.read('VkPhysicalDeviceMemoryProperties', (memory) =>
      vk.vkGetPhysicalDeviceMemoryProperties(physical, memory),
    );
  }

  allocate(size: number): Allocation {
    const context = this.#context;
    const { vk, device } = context;
    // The driver need not align a buffer's address as we must, so there is room to do it here.
    const padded = roundUp(size, ALLOCATION_ALIGNMENT) + ALLOCATION_ALIGNMENT;
    const bound = this.#bind(padded, [Vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT]);
    const { buffer } = bound;
    const base = BigInt(vk.vkGetBufferDeviceAddress(device, { buffer }));
    const start = Number(-base & BigInt(ALLOCATION_ALIGNMENT - 1));
    try {
      context.submit((commands) => vk.vkCmdFillBuffer(commands, buffer, 0, padded, 0));
    } catch (error) {
      this.#destroy(bound);
      throw error;
    }
    return {
      address: base + BigInt(start),
      size,
      write: (offset, bytes) =>
        this.#inPieces(bytes, (piece, at, staging, staged) => {
          staged.set(piece);
          this.#copy(staging, buffer, { dstOffset: start + offset + at, size: piece.length });
        }),
      read: (offset, into) =>
        this.#inPieces(into, (piece, at, staging, staged) => {
          this.#copy(buffer, staging, { srcOffset: start + offset + at, size: piece.length });
          piece.set(staged.subarray(0, piece.length));
        }),
      free: () => this.#destroy(bound),
    };
  }

  close(): void {
    if (this.#staging !== undefined) this.#destroy(this.#staging);
  }

  #copy(from: Handle, to: Handle, region: Partial<Vk.VkBufferCopy>): void {
    this.#context.submit((commands) => this.#context.vk.vkCmdCopyBuffer(commands, from, to, 1, region));
  }

  #inPieces(
    whole: Uint8Array,
    move: (piece: Uint8Array, at: number, staging: Handle, staged: Uint8Array) => void,
  ): void {
    const { vk, device } = this.#context;
    if (this.#staging === undefined) {
      const visible = Vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | Vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
      const bound = this.#bind(STAGING_BYTES, [visible | Vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, visible]);
      const mapped = receive64((pointer) => vk.vkMapMemory(device, bound.memory, 0, STAGING_BYTES, 0, pointer));
      this.#staging = { ...bound, bytes: new Uint8Array(koffi.view(mapped, STAGING_BYTES)) };
    }
    for (let at = 0; at < whole.length; at += STAGING_BYTES) {
      move(whole.subarray(at, at + STAGING_BYTES), at, this.#staging.buffer, this.#staging.bytes);
    }
  }

  /** Makes a buffer in the first kind of memory that has all the properties of one of `preferences`. */
  #bind(size: number, preferences: readonly number[]): BoundBuffer {
    const context = this.#context;
    const { vk, device, facts } = context;
    const largest = Math.min(Number(facts.version13.maxBufferSize), Number(facts.version11.maxMemoryAllocationSize));
    if (size > largest)
      throw new RuntimeError('out-of-memory', `the device has no room for ${size} bytes in one buffer`);
    const usage =
      Vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
      Vk.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
      Vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
      Vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    const bound = { buffer: context.create(vk.vkCreateBuffer, { size, usage }), memory: 0n };
    try {
      const needs = vk.read('VkMemoryRequirements', (memory) =>
        vk.vkGetBufferMemoryRequirements(device, bound.buffer, memory),
      );
      const types = Array.from(this.#layout.memoryTypes);
      const suits = (wanted: number, index: number): boolean =>
        (needs.memoryTypeBits & (1 << index)) !== 0 &&
        (types[index].propertyFlags & wanted) === wanted &&
        needs.size <= this.#layout.memoryHeaps[types[index].heapIndex].size;
      const memoryTypeIndex = preferences
        .map((wanted) => types.findIndex((_, index) => suits(wanted, index)))
        .find((index) => index >= 0);
      if (memoryTypeIndex === undefined)
        throw new RuntimeError('out-of-memory', `the device has no room for ${size} bytes`);
      const pNext = { VkMemoryAllocateFlagsInfo: { flags: Vk.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT } };
      bound.memory = context.create(vk.vkAllocateMemory, { pNext, allocationSize: needs.size, memoryTypeIndex });
      vk.vkBindBufferMemory(device, bound.buffer, bound.memory, 0);
      return bound;
    } catch (error) {
      this.#destroy(bound);
      throw error;
    }
  }

  #destroy({ buffer, memory }: BoundBuffer): void {
    const { vk, device } = this.#context;
    vk.vkDestroyBuffer(device, buffer, null);
    vk.vkFreeMemory(device, memory, null);
  }
}
