// An opened Vulkan device with one queue and one command buffer. All work is recorded, submitted and awaited in turn.
import { RuntimeError } from '../../errors.js';
import { type Handle, receive64 } from '../native.js';
import type { Vulkan } from './bindings.js';
import type { VulkanFacts } from './profile.js';
import * as Vk from './vulkan.generated.js';

export class VulkanContext {
  readonly vk: Vulkan;
  readonly physical: Handle;
  readonly facts: VulkanFacts;
  readonly device: Handle;
  readonly #queue: Handle;
  readonly #timestampBits: number;
  readonly #commandPool: Handle;
  readonly #commands: Handle;
  readonly #timestamps: Handle;

  /** Takes over the instance `vk`. */
  constructor(vk: Vulkan, physical: Handle, facts: VulkanFacts) {
    this.vk = vk;
    this.physical = physical;
    this.facts = facts;
    const families = vk.readAll('VkQueueFamilyProperties', (...rest) =>
      vk.vkGetPhysicalDeviceQueueFamilyProperties(physical, ...rest),
    );
    const queueFamilyIndex = families.findIndex(({ queueFlags }) => queueFlags & Vk.VK_QUEUE_COMPUTE_BIT);
    const { VkPhysicalDeviceFeatures: pEnabledFeatures, ...pNext } = facts.enabled;
    const settings: Partial<Vk.VkDeviceCreateInfo> = {
      pNext,
      pEnabledFeatures,
      queueCreateInfoCount: 1,
      pQueueCreateInfos: { queueFamilyIndex, queueCount: 1, pQueuePriorities: Float32Array.of(1) },
      enabledExtensionCount: facts.extensions.length,
      ppEnabledExtensionNames: facts.extensions,
    };
    try {
      if (queueFamilyIndex < 0) throw new RuntimeError('no-device', `${facts.core.deviceName} has no compute queue`);
      this.device = receive64((handle) => vk.vkCreateDevice(physical, settings, null, handle));
    } catch (error) {
      vk.vkDestroyInstance(vk.instance, null);
      throw error;
    }
    this.#queue = receive64((handle) => vk.vkGetDeviceQueue(this.device, queueFamilyIndex, 0, handle));
    this.#timestampBits = families[queueFamilyIndex].timestampValidBits;
    this.#commandPool = this.create(vk.vkCreateCommandPool, { queueFamilyIndex });
    const buffer = { commandPool: this.#commandPool, commandBufferCount: 1 };
    this.#commands = receive64((handle) => vk.vkAllocateCommandBuffers(this.device, buffer, handle));
    this.#timestamps = this.create(vk.vkCreateQueryPool, { queryType: Vk.VK_QUERY_TYPE_TIMESTAMP, queryCount: 2 });
  }

  /** Runs one of the many commands that make an object from a structure. */
  create<Settings>(
    command: (device: Handle, settings: Settings, allocator: null, handle: BigUint64Array) => void,
    settings: NoInfer<Settings>,
  ): Handle {
    return receive64((handle) => command(this.device, settings, null, handle));
  }

  /** Makes all earlier writes visible to all later work in `stages`. */
  barrier(commands: Handle, stages: number, accesses: number): void {
    const barrier = { srcAccessMask: Vk.VK_ACCESS_MEMORY_WRITE_BIT, dstAccessMask: accesses };
    const earlier = stages & ~Vk.VK_PIPELINE_STAGE_HOST_BIT;
    this.vk.vkCmdPipelineBarrier(commands, earlier, stages, 0, 1, barrier, 0, null, 0, null);
  }

  submit(record: (commands: Handle) => void): void {
    const { vk } = this;
    vk.vkResetCommandPool(this.device, this.#commandPool, 0);
    vk.vkBeginCommandBuffer(this.#commands, { flags: Vk.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT });
    record(this.#commands);
    this.barrier(
      this.#commands,
      Vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | Vk.VK_PIPELINE_STAGE_HOST_BIT,
      Vk.VK_ACCESS_MEMORY_READ_BIT | Vk.VK_ACCESS_MEMORY_WRITE_BIT | Vk.VK_ACCESS_HOST_READ_BIT,
    );
    vk.vkEndCommandBuffer(this.#commands);
    vk.vkQueueSubmit(this.#queue, 1, { commandBufferCount: 1, pCommandBuffers: BigUint64Array.of(this.#commands) }, 0n);
    vk.vkQueueWaitIdle(this.#queue);
  }

  /** Like {@link submit}, and returns the device's milliseconds. */
  submitTimed(record: (commands: Handle) => void): number {
    const { vk } = this;
    if (this.#timestampBits === 0) throw new RuntimeError('unsupported', 'this device has no timestamps');
    this.submit((commands) => {
      vk.vkCmdResetQueryPool(commands, this.#timestamps, 0, 2);
      vk.vkCmdWriteTimestamp(commands, Vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, this.#timestamps, 0);
      record(commands);
      vk.vkCmdWriteTimestamp(commands, Vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, this.#timestamps, 1);
    });
    const ticks = new BigUint64Array(2);
    const flags = Vk.VK_QUERY_RESULT_64_BIT | Vk.VK_QUERY_RESULT_WAIT_BIT;
    vk.vkGetQueryPoolResults(this.device, this.#timestamps, 0, 2, ticks.byteLength, ticks, 8, flags);
    const elapsed = BigInt.asUintN(this.#timestampBits, ticks[1] - ticks[0]);
    return (Number(elapsed) * this.facts.core.limits.timestampPeriod) / 1e6;
  }

  close(): void {
    const { vk, device } = this;
    vk.vkDestroyQueryPool(device, this.#timestamps, null);
    vk.vkDestroyCommandPool(device, this.#commandPool, null);
    vk.vkDestroyDevice(device, null);
    vk.vkDestroyInstance(vk.instance, null);
  }
}
