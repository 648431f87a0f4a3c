// Runs the kernels of one SPIR-V module: a pipeline for each kernel and block shape, and arguments as push constants.
import type { KernelDescription } from '@ptx2spirv/compiler';
import { RuntimeError } from '../../errors.js';
import type { BinaryCache } from '../binary-cache.js';
import { roundUp, WARP_SIZE } from '../driver.js';
import { type Handle, receive64 } from '../native.js';
import { argumentBlock } from '../spirv/argument-block.js';
import { type Dispatch, GrowingAllocation, type Program } from '../spirv/device.js';
import type { VulkanContext } from './context.js';
import type { VulkanMemory } from './memory.js';
import { canRequireSubgroupSize, identityOf } from './profile.js';
import * as Vk from './vulkan.generated.js';

const ARGUMENT_BLOCK_ALIGNMENT: number = 256;

/** The value of each specialization constant, by id. */
function specializationOf({ kernel, block, sharedBytes }: Dispatch): [id: number, value: number][] {
  const ids = kernel.specialization;
  if (ids === undefined) return [];
  return [
    ...ids.blockSize.map((id, axis): [number, number] => [id, block[axis]]),
    [ids.dynamicSharedSize, sharedBytes],
    [ids.sharedBytes, kernel.sharedBytes],
    [ids.localBytes, kernel.localBytes],
  ];
}

function savedPipelines({ vk, device }: VulkanContext, pipelineCache: Handle): Uint8Array {
  const size = BigUint64Array.of(receive64((value) => vk.vkGetPipelineCacheData(device, pipelineCache, value, null)));
  const bytes = new Uint8Array(Number(size[0]));
  vk.vkGetPipelineCacheData(device, pipelineCache, size, bytes);
  return bytes;
}

export function buildProgram(
  context: VulkanContext,
  memory: VulkanMemory,
  cache: BinaryCache,
  words: Uint32Array,
): Program {
  const { vk, device, facts } = context;
  const stage = Vk.VK_SHADER_STAGE_COMPUTE_BIT;
  const pushLimit = facts.core.limits.maxPushConstantsSize;
  const module = context.create(vk.vkCreateShaderModule, { codeSize: words.byteLength, pCode: words });
  const layout = context.create(vk.vkCreatePipelineLayout, {
    pushConstantRangeCount: 1,
    pPushConstantRanges: { stageFlags: stage, size: pushLimit },
  });
  const pipelines = new Map<string, Handle>();
  const argumentBuffer = new GrowingAllocation((size) => memory.allocate(size));

  function createPipeline(kernel: KernelDescription, constants: [number, number][], key: string): Handle {
    const warps = { VkPipelineShaderStageRequiredSubgroupSizeCreateInfo: { requiredSubgroupSize: WARP_SIZE } };
    const settings: Partial<Vk.VkComputePipelineCreateInfo> = {
      layout,
      stage: {
        pNext: kernel.subgroups && canRequireSubgroupSize(facts) ? warps : {},
        stage,
        module,
        pName: kernel.name,
        pSpecializationInfo: {
          mapEntryCount: constants.length,
          pMapEntries: constants.map(([constantID], index) => ({ constantID, offset: 4 * index, size: 4 })),
          dataSize: 4 * constants.length,
          pData: Uint32Array.from(constants, ([, value]) => value),
        },
      },
    };
    const entry = cache(identityOf(facts), key, words);
    const saved = entry.read();
    const pipelineCache = context.create(vk.vkCreatePipelineCache, {
      initialDataSize: saved?.length ?? 0,
      pInitialData: saved ?? null,
    });
    try {
      const pipeline = receive64((handle) =>
        vk.vkCreateComputePipelines(device, pipelineCache, 1, settings, null, handle),
      );
      if (saved === undefined) entry.write(() => savedPipelines(context, pipelineCache));
      return pipeline;
    } finally {
      vk.vkDestroyPipelineCache(device, pipelineCache, null);
    }
  }

  function pipelineFor(dispatch: Dispatch): Handle {
    const constants = specializationOf(dispatch);
    const key = `${dispatch.kernel.name} ${constants.join(' ')}`;
    const pipeline = pipelines.get(key) ?? createPipeline(dispatch.kernel, constants, key);
    pipelines.set(key, pipeline);
    return pipeline;
  }

  /** Each dispatch's argument block, or the block's address once it has been put in device memory. */
  function pushConstantsFor(dispatches: readonly Dispatch[]): Uint8Array[] {
    const blocks = dispatches.map(argumentBlock);
    const room = dispatches.map(({ kernel }, index) =>
      kernel.argumentBlock?.passing === 'buffer' ? roundUp(blocks[index].length, ARGUMENT_BLOCK_ALIGNMENT) : 0,
    );
    const total = room.reduce((sum, size) => sum + size);
    let offset = 0;
    return blocks.map((block, index) => {
      if (room[index] === 0) {
        if (block.length <= pushLimit) return block;
        const need = `${dispatches[index].kernel.name} needs ${block.length} bytes of push constants`;
        throw new RuntimeError('unsupported', `${need}, but this device has ${pushLimit}`);
      }
      const buffer = argumentBuffer.reserve(total);
      const address = buffer.address + BigInt(offset);
      buffer.write(offset, block);
      offset += room[index];
      return new Uint8Array(BigUint64Array.of(address).buffer);
    });
  }

  function recorder(dispatches: readonly Dispatch[]): (commands: Handle) => void {
    const bound = dispatches.map(pipelineFor);
    const pushed = pushConstantsFor(dispatches);
    const accesses = Vk.VK_ACCESS_SHADER_READ_BIT | Vk.VK_ACCESS_SHADER_WRITE_BIT;
    return (commands) =>
      dispatches.forEach(({ grid }, index) => {
        if (index > 0) context.barrier(commands, Vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, accesses);
        vk.vkCmdBindPipeline(commands, Vk.VK_PIPELINE_BIND_POINT_COMPUTE, bound[index]);
        if (pushed[index].length > 0)
          vk.vkCmdPushConstants(commands, layout, stage, 0, pushed[index].length, pushed[index]);
        vk.vkCmdDispatch(commands, ...grid);
      });
  }

  return {
    run: (dispatch) => context.submit(recorder([dispatch])),
    time: (dispatches) => context.submitTimed(recorder(dispatches)),
    free() {
      argumentBuffer.free();
      for (const pipeline of pipelines.values()) vk.vkDestroyPipeline(device, pipeline, null);
      vk.vkDestroyPipelineLayout(device, layout, null);
      vk.vkDestroyShaderModule(device, module, null);
    },
  };
}
