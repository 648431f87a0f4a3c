// `ptx2spirv devices`: what `--device` can name.
import { printOutput, toJson } from '../files.js';
import { formatTable } from '../table.js';
import { inWorker } from '../worker/client.js';

export async function devicesCommand(
  selector: string | undefined,
  { json }: { readonly json?: boolean },
): Promise<void> {
  const devices = await inWorker('list', selector);
  if (json) {
    const described = devices.map(async (device) => ({
      ...device,
      profile: await inWorker('profile', device.selector),
    }));
    printOutput(toJson(await Promise.all(described)));
    return;
  }
  const rows = devices.map(({ selector, name, gpu, driver }) => [selector, gpu ? 'GPU' : 'CPU', name, driver]);
  printOutput(formatTable([['DEVICE', 'KIND', 'NAME', 'DRIVER'], ...rows]));
}
