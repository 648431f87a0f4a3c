// Runs each case that it is sent, and answers with a line for each thing that is wrong.

import { join } from 'node:path';
import { type Device, openDevice, readLaunchFile, runLaunchFile } from '@ptx2spirv/runtime';
import { differencesFromRecording } from '../testing/recordings.js';

export interface Job {
  readonly folder: string;
  readonly selector: string;
  readonly strictFloat: boolean;
}

let device: Device | undefined;

function faultsOf({ folder, selector, strictFloat }: Job): string[] {
  try {
    device ??= openDevice(selector, { cache: false });
    const { buffers } = runLaunchFile(readLaunchFile(join(folder, 'launch.json')), device, { strictFloat });
    return differencesFromRecording(folder, buffers);
  } catch (error) {
    return [String(error)];
  }
}

process.on('message', (job: Job) => process.send?.(faultsOf(job)));
process.on('disconnect', () => device?.close());
