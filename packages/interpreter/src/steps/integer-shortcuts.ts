// The commonest integer computations, in place. Each has its own loop, so that the engine compiles it to
// a few machine instructions a lane. A test holds them to the IR's evaluator.

import { UPPER } from '../threads/frame.js';
import type { Shortcuts } from './computations.js';

export const INTEGER_SHORTCUTS: Shortcuts = {
  'add i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] + words[b + lane];
  },
  'subtract i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] - words[b + lane];
  },
  'and i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] & words[b + lane];
  },
  'or i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] | words[b + lane];
  },
  'xor i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] ^ words[b + lane];
  },
  'shiftLeft i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] << words[b + lane];
  },
  'shiftRightSigned i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] >> words[b + lane];
  },
  'shiftRightUnsigned i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] >>> words[b + lane];
  },
  'multiply i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = Math.imul(words[a + lane], words[b + lane]);
  },
  'not i32': ({ words }, lanes, d, a) => {
    for (const lane of lanes) words[d + lane] = ~words[a + lane];
  },
  'not bool': ({ words }, lanes, d, a) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] ^ 1;
  },
  'minimumSigned i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = Math.min(words[a + lane], words[b + lane]);
  },
  'maximumSigned i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = Math.max(words[a + lane], words[b + lane]);
  },
  'equal i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] === words[b + lane] ? 1 : 0;
  },
  'notEqual i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] !== words[b + lane] ? 1 : 0;
  },
  'lessSigned i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] < words[b + lane] ? 1 : 0;
  },
  'lessOrEqualSigned i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] <= words[b + lane] ? 1 : 0;
  },
  'lessUnsigned i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] >>> 0 < words[b + lane] >>> 0 ? 1 : 0;
  },
  'lessOrEqualUnsigned i32': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] >>> 0 <= words[b + lane] >>> 0 ? 1 : 0;
  },
  'truncate i32 i16': ({ words }, lanes, d, a) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] & 0xffff;
  },
  'truncate i32 i8': ({ words }, lanes, d, a) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] & 0xff;
  },

  'zeroExtend i32 i64': ({ words }, lanes, d, a) => {
    for (const lane of lanes) {
      words[d + lane] = words[a + lane];
      words[d + UPPER + lane] = 0;
    }
  },
  'signExtend i32 i64': ({ words }, lanes, d, a) => {
    for (const lane of lanes) {
      words[d + lane] = words[a + lane];
      words[d + UPPER + lane] = words[a + lane] >> 31;
    }
  },
  'add i64': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) {
      words[d + lane] = words[a + lane] + words[b + lane];
      words[d + UPPER + lane] =
        words[a + UPPER + lane] + words[b + UPPER + lane] + (words[d + lane] >>> 0 < words[a + lane] >>> 0 ? 1 : 0);
    }
  },
  'subtract i64': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) {
      words[d + lane] = words[a + lane] - words[b + lane];
      words[d + UPPER + lane] =
        words[a + UPPER + lane] - words[b + UPPER + lane] - (words[a + lane] >>> 0 < words[b + lane] >>> 0 ? 1 : 0);
    }
  },
  'multiply i64': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) {
      const crossed =
        Math.imul(words[a + lane], words[b + UPPER + lane]) + Math.imul(words[a + UPPER + lane], words[b + lane]);
      words[d + lane] = Math.imul(words[a + lane], words[b + lane]);
      words[d + UPPER + lane] = crossed + upperProduct(words[a + lane] >>> 0, words[b + lane] >>> 0);
    }
  },
  'and i64': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) {
      words[d + lane] = words[a + lane] & words[b + lane];
      words[d + UPPER + lane] = words[a + UPPER + lane] & words[b + UPPER + lane];
    }
  },
  'or i64': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) {
      words[d + lane] = words[a + lane] | words[b + lane];
      words[d + UPPER + lane] = words[a + UPPER + lane] | words[b + UPPER + lane];
    }
  },
  'xor i64': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) {
      words[d + lane] = words[a + lane] ^ words[b + lane];
      words[d + UPPER + lane] = words[a + UPPER + lane] ^ words[b + UPPER + lane];
    }
  },
  'shiftLeft i64': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) {
      const count = words[b + lane];
      const lower = words[a + lane];
      words[d + lane] = count & 32 ? 0 : lower << count;
      words[d + UPPER + lane] =
        count & 32 ? lower << count : (words[a + UPPER + lane] << count) | ((lower >>> 1) >>> ~count);
    }
  },
  'shiftRightUnsigned i64': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes) {
      const count = words[b + lane];
      const upper = words[a + UPPER + lane];
      words[d + lane] = count & 32 ? upper >>> count : (words[a + lane] >>> count) | ((upper << 1) << ~count);
      words[d + UPPER + lane] = count & 32 ? 0 : upper >>> count;
    }
  },
  'equal i64': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes)
      words[d + lane] =
        words[a + lane] === words[b + lane] && words[a + UPPER + lane] === words[b + UPPER + lane] ? 1 : 0;
  },
  'notEqual i64': ({ words }, lanes, d, a, b) => {
    for (const lane of lanes)
      words[d + lane] =
        words[a + lane] === words[b + lane] && words[a + UPPER + lane] === words[b + UPPER + lane] ? 0 : 1;
  },
};

/** The product as a double is out by far less than 2^31, so with the exact lower half it gives the upper. */
function upperProduct(left: number, right: number): number {
  return Math.round((left * right - (Math.imul(left, right) >>> 0)) / 2 ** 32);
}
