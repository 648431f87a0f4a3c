// The commonest float computations, in place. A test holds them to the IR's evaluator.

import { type Evaluator, evaluatorFor } from '@ptx2spirv/ir';
import type { Shortcuts } from './computations.js';

const fuseExactly: Evaluator = evaluatorFor('fusedMultiplyAdd', 'f32', 'f32');

export const FLOAT_SHORTCUTS: Shortcuts = {
  'floatAdd f32': ({ floats }, lanes, d, a, b) => {
    for (const lane of lanes) floats[d + lane] = floats[a + lane] + floats[b + lane];
  },
  'floatSubtract f32': ({ floats }, lanes, d, a, b) => {
    for (const lane of lanes) floats[d + lane] = floats[a + lane] - floats[b + lane];
  },
  'floatMultiply f32': ({ floats }, lanes, d, a, b) => {
    for (const lane of lanes) floats[d + lane] = floats[a + lane] * floats[b + lane];
  },
  'floatDivide f32': ({ floats }, lanes, d, a, b) => {
    for (const lane of lanes) floats[d + lane] = floats[a + lane] / floats[b + lane];
  },
  'fusedMultiplyAdd f32': ({ words, floats }, lanes, d, a, b, c) => {
    for (const lane of lanes) {
      const product = floats[a + lane] * floats[b + lane];
      const addend = floats[c + lane];
      const sum = product + addend;
      // Rounding twice does harm only if the first time lands halfway between two floats.
      const isExact = sum - product === addend && sum - addend === product;
      if (isExact || Math.fround(sum * (1 - 2 ** -50)) === Math.fround(sum * (1 + 2 ** -50))) floats[d + lane] = sum;
      else words[d + lane] = fuseExactly(words[a + lane], words[b + lane], words[c + lane]) as number;
    }
  },
  'floatNegate f32': ({ words }, lanes, d, a) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] ^ 0x8000_0000;
  },
  'floatAbsolute f32': ({ words }, lanes, d, a) => {
    for (const lane of lanes) words[d + lane] = words[a + lane] & 0x7fff_ffff;
  },
  'floatEqual f32': ({ words, floats }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = floats[a + lane] === floats[b + lane] ? 1 : 0;
  },
  'floatLess f32': ({ words, floats }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = floats[a + lane] < floats[b + lane] ? 1 : 0;
  },
  'floatLessOrEqual f32': ({ words, floats }, lanes, d, a, b) => {
    for (const lane of lanes) words[d + lane] = floats[a + lane] <= floats[b + lane] ? 1 : 0;
  },
  'isNan f32': ({ words, floats }, lanes, d, a) => {
    for (const lane of lanes) words[d + lane] = Number.isNaN(floats[a + lane]) ? 1 : 0;
  },
  'signedToFloat i32 f32': ({ words, floats }, lanes, d, a) => {
    for (const lane of lanes) floats[d + lane] = words[a + lane];
  },

  'floatAdd f64': (frame, lanes, d, a, b) => {
    for (const lane of lanes) frame.writeDouble(d + lane, frame.readDouble(a + lane) + frame.readDouble(b + lane));
  },
  'floatSubtract f64': (frame, lanes, d, a, b) => {
    for (const lane of lanes) frame.writeDouble(d + lane, frame.readDouble(a + lane) - frame.readDouble(b + lane));
  },
  'floatMultiply f64': (frame, lanes, d, a, b) => {
    for (const lane of lanes) frame.writeDouble(d + lane, frame.readDouble(a + lane) * frame.readDouble(b + lane));
  },
};
