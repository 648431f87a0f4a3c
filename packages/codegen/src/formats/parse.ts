// Checks stored JSON. The validator loads on first use, since most compilations read no such file.

import type { DeviceProfile } from './device-profile.js';
import type { LaunchDescription } from './launch-description.js';

/** Checks parsed JSON as a device profile. Rejects with a `TypeError` that names the key at fault. */
export async function parseDeviceProfile(json: unknown): Promise<DeviceProfile> {
  return (await import('./schemas.js')).validate('device-profile', json);
}

/** Checks parsed JSON as a launch description. Rejects with a `TypeError` that names the key at fault. */
export async function parseLaunchDescription(json: unknown): Promise<LaunchDescription> {
  return (await import('./schemas.js')).validate('launch-description', json);
}
