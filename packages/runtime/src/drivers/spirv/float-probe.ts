// Finds which of a device's own float instructions can stand for PTX's. Vulkan promises too little to use them, and
// most GPUs do far better. The probe is a sample: a thousand operands for each instruction, the special ones included.
import {
  APPROXIMATIONS,
  type Approximation,
  type DeviceProfile,
  FLOAT_OPERATIONS,
  type FloatBehaviour,
} from '@ptx2spirv/compiler';
import type { BinaryCache } from '../binary-cache.js';
import type { SpirvDevice } from './device.js';
import { runProbe } from './probe.js';

const THREADS: number = 128;
const ROWS: number = 1024;
const SPECIALS: readonly number[] = [0, -0, 1, -1, Infinity, -Infinity, NaN];
const SIGNALLING_NAN: number = 0x7f80_0001;

const FLUSHING_FORMS = ['add', 'multiply', 'fma'] as const;

type FlushingForm = (typeof FLUSHING_FORMS)[number];

interface Trial {
  /** The claim that it tests. A claim stands if all of its trials pass. */
  readonly claim: Approximation | 'minMax' | 'fma32' | 'fma64' | FlushingForm;
  /** Computes the f32 `%d` from `%a` and `%b`. */
  readonly ptx: string;
  /** An operand, from a number between -1 and 1. */
  readonly draw: (spread: number) => number;
  readonly exact: (a: number, b: number) => number;
  /** How far a finite result may be from the exact one. These are the manual's bounds. */
  readonly tolerance: (exact: number, a: number) => number;
}

const anySize = (spread: number): number => 2 ** (125 * spread);
const modestSize = (spread: number): number => Math.sign(spread) * 2 ** (120 * Math.abs(spread) - 60);
const none = (): number => 0;

/** From the correctly rounded result, which is itself half a unit out. */
function units(count: number): Trial['tolerance'] {
  return (exact) => (count + 0.5) * 2 ** (Math.floor(Math.log2(Math.abs(exact))) - 23);
}

function relative(bits: number): Trial['tolerance'] {
  return (exact) => Math.abs(exact) * 2 ** -bits;
}

function unary(
  claim: Approximation,
  opcode: string,
  exact: Trial['exact'],
  draw: Trial['draw'],
  tolerance: Trial['tolerance'],
): Trial {
  return { claim, ptx: `${opcode}.approx.f32 %d, %a;`, draw, exact, tolerance };
}

function extreme(opcode: 'min' | 'max'): Trial {
  const exact = (a: number, b: number): number => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math[opcode](a, b));
  return { claim: 'minMax', ptx: `${opcode}.f32 %d, %a, %b;`, draw: modestSize, exact, tolerance: none };
}

/** (1 + x)² - (1 + 2x), for an x so small that its square is lost unless the product is exact. */
function fused(claim: 'fma32' | 'fma64', type: 'f32' | 'f64', scale: number): Trial {
  const [widen, narrow] = type === 'f32' ? ['mov.f32', 'mov.f32'] : ['cvt.f64.f32', 'cvt.rn.f32.f64'];
  const ptx = `{ .reg .${type} %x, %y; ${widen} %x, %a; add.rn.${type} %y, %x, 1.0; add.rn.${type} %x, %x, %y;
    neg.${type} %x, %x; fma.rn.${type} %x, %y, %y, %x; ${narrow} %d, %x; }`;
  const exact = (a: number): number => (a === Infinity ? NaN : a * a);
  return { claim, ptx, draw: (spread) => Math.round(100 * spread) * scale, exact, tolerance: none };
}

/** An `.ftz` instruction, on operands of either sign around `size`. */
function flushing(claim: FlushingForm, ptx: string, size: number, compute: Trial['exact']): Trial {
  const flush = (value: number): number => (Math.abs(value) < 2 ** -126 ? value * 0 : value);
  // Operands of few bits keep each result exact until it is flushed.
  const draw = (spread: number): number => (Math.round(255 * spread ** 3) * size) / 16;
  return { claim, ptx, draw, exact: (a, b) => flush(compute(flush(a), flush(b))), tolerance: none };
}

function trials(hasDoubles: boolean): Trial[] {
  const angle = (spread: number): number => 100 * Math.PI * spread ** 5;
  const ofAngle: Trial['tolerance'] = (_, a) => 2 ** (Math.abs(a) <= 2 * Math.PI ? -20.5 : -14.7);
  const ofLogarithm: Trial['tolerance'] = (exact) => Math.max(1, Math.abs(exact)) * 2 ** -22;
  return [
    { claim: 'divide', ptx: 'div.full.f32 %d, %a, %b;', draw: modestSize, exact: (a, b) => a / b, tolerance: units(2) },
    // Some devices multiply by a reciprocal, and flush that of a divisor above 2^126.
    {
      claim: 'divide',
      ptx: 'div.full.f32 %d, %a, %b;',
      draw: (spread) => 2 ** (125 + 2.9 * spread),
      exact: (a, b) => a / b,
      tolerance: units(2),
    },
    unary('divide', 'rcp', (a) => 1 / a, anySize, units(1)),
    unary('sqrt', 'sqrt', Math.sqrt, anySize, relative(23)),
    unary('rsqrt', 'rsqrt', (a) => 1 / Math.sqrt(a), anySize, relative(22.9)),
    unary(
      'exp2',
      'ex2',
      (a) => 2 ** a,
      (spread) => 125 * spread ** 3,
      units(2),
    ),
    unary(
      'exp2',
      'ex2',
      (a) => 2 ** a,
      (spread) => Math.round(127 * spread + 1),
      none,
    ),
    unary('log2', 'lg2', Math.log2, (spread) => anySize(spread ** 5), ofLogarithm),
    unary('sin', 'sin', Math.sin, angle, ofAngle),
    unary('cos', 'cos', Math.cos, angle, ofAngle),
    flushing('add', 'add.ftz.f32 %d, %a, %b;', 2 ** -126, (a, b) => a + b),
    flushing('add', 'sub.ftz.f32 %d, %a, %b;', 2 ** -126, (a, b) => a - b),
    flushing('multiply', 'mul.ftz.f32 %d, %a, %b;', 2 ** -63, (a, b) => a * b),
    flushing('multiply', 'mul.ftz.f32 %d, %a, 2.0;', 2 ** -126, (a) => a * 2),
    flushing('fma', 'fma.rn.ftz.f32 %d, %a, 2.0, %b;', 2 ** -126, (a, b) => a * 2 + b),
    extreme('min'),
    extreme('max'),
    fused('fma32', 'f32', 2 ** -22),
    ...(hasDoubles ? [fused('fma64', 'f64', 2 ** -40)] : []),
  ];
}

/** A row holds two words for each trial: its operands, the first of which its result replaces. */
function kernelFor(all: readonly Trial[]): string {
  const steps = all.map(
    ({ ptx }, index) =>
      `ld.global.v2.f32 {%a, %b}, [%address+${8 * index}]; ${ptx} st.global.f32 [%address+${8 * index}], %d;`,
  );
  return `.version 7.0
.target sm_70
.address_size 64
.entry probe(.param .u64 memory) {
  .reg .f32 %a, %b, %d; .reg .b32 %row; .reg .b64 %address; .reg .pred %more;
  mov.u32 %row, %tid.x;
next:
  ld.param.u64 %address, [memory];
  mad.wide.u32 %address, %row, ${8 * all.length}, %address;
  ${steps.join('\n  ')}
  add.u32 %row, %row, ${THREADS};
  setp.lt.u32 %more, %row, ${ROWS};
  @%more bra next;
}
`;
}

/** The first rows pair the special values. Irrational strides spread the rest evenly. */
function operandsFor(all: readonly Trial[]): Float32Array {
  const operands = new Float32Array(2 * ROWS * all.length);
  const bits = new Uint32Array(operands.buffer);
  for (let index = 0; index < operands.length; index++) {
    const row = Math.floor(index / 2 / all.length);
    const { draw } = all[(index >> 1) % all.length];
    const special = SPECIALS[(index % 2 === 0 ? row : Math.floor(row / SPECIALS.length)) % SPECIALS.length];
    const stride = index % 2 === 0 ? Math.SQRT2 : Math.E;
    operands[index] = row < 2 * SPECIALS.length ** 2 ? special : draw(2 * ((row * stride) % 1) - 1);
    if (row < SPECIALS.length ** 2 && Number.isNaN(special)) bits[index] = SIGNALLING_NAN;
  }
  return operands;
}

function passes({ exact, tolerance }: Trial, a: number, b: number, result: number): boolean {
  const wanted = exact(a, b);
  const rounded = Math.fround(wanted);
  if (Object.is(rounded, result)) return true;
  return a !== 0 && Number.isFinite(rounded) && rounded !== 0 && Math.abs(result - wanted) <= tolerance(wanted, a);
}

function withClaims(profile: DeviceProfile, stands: (claim: Trial['claim']) => boolean): DeviceProfile {
  const { f16, f32, f64 } = profile.floats;
  const single: FloatBehaviour = { ...f32, exactFma: stands('fma32'), exactMinMax: stands('minMax') };
  return {
    ...profile,
    floats: { f16, f32: single, f64: { ...f64, exactFma: stands('fma64') } },
    accurateApproximations: APPROXIMATIONS.filter(stands),
    flushingFma: stands('fma32') ? FLUSHING_FORMS.filter(stands) : [],
  };
}

/** No trial has an f64 subnormal, and the code that guards against them is not what is being tried. */
function withBareDoubles(profile: DeviceProfile): DeviceProfile {
  const { floats } = profile;
  return { ...profile, floats: { ...floats, f64: { ...floats.f64, keepsSubnormals: FLOAT_OPERATIONS } } };
}

/** The device's profile, with the float claims that hold. */
export function confirmFloats(device: SpirvDevice, cache: BinaryCache): DeviceProfile {
  const all = trials(device.profile.features.includes('float64'));
  const operands = operandsFor(all);
  const { buffer } = runProbe(device, cache, {
    ptx: kernelFor(all),
    profile: withBareDoubles(withClaims(device.profile, () => true)),
    block: [THREADS, 1, 1],
    memory: new Uint32Array(operands.buffer),
  });
  const results = new Float32Array(buffer);
  const failed = new Set<Trial['claim']>();
  for (let index = 0; index < operands.length; index += 2) {
    const trial = all[(index >> 1) % all.length];
    if (!passes(trial, operands[index], operands[index + 1], results[index])) failed.add(trial.claim);
  }
  return withClaims(device.profile, (claim) => !failed.has(claim));
}
