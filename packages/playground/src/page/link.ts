// A link that holds the source. It is all after the `#`, which browsers do not send to the server.

import { compressToEncodedURIComponent, decompressFromEncodedURIComponent } from 'lz-string';
import type { Program } from '../jobs.js';

export interface Shared extends Program {
  readonly launch: string;
}

export function writeFragment({ source, target, launch }: Shared): string {
  return `#${new URLSearchParams({ target, launch, ptx: compressToEncodedURIComponent(source) })}`;
}

/** Gives `undefined` if the fragment holds no source, or has been cut short. */
export function readFragment(fragment: string): Shared | undefined {
  const fields = new URLSearchParams(fragment.slice(1));
  const source = decompress(fields.get('ptx') ?? '');
  return source
    ? { source, target: fields.get('target') === 'vulkan' ? 'vulkan' : 'opencl', launch: fields.get('launch') ?? '' }
    : undefined;
}

function decompress(text: string): string | undefined {
  try {
    return decompressFromEncodedURIComponent(text);
  } catch {
    return undefined;
  }
}
