import { encodeFloat, formatOutput, formatPrint, RECORD_KINDS } from '@ptx2spirv/ir';
import fc from 'fast-check';
import { expect, test } from 'vitest';

/** Numbers are passed as doubles, and bigints as integers. */
function printf(format: string, ...values: (number | bigint | string)[]): string {
  return formatPrint(format, {
    take(bytes) {
      const value = values.shift() as number | bigint;
      return BigInt.asUintN(8 * bytes, typeof value === 'bigint' ? value : (encodeFloat('f64', value) as bigint));
    },
    takeString: (limit) => (values.shift() as string).slice(0, limit),
  });
}

test.each<[string, (number | bigint | string)[], string]>([
  ['%d %u %ld %hhd %hu', [-1n, -1n, -(2n ** 40n), 200n, 70000n], '-1 4294967295 -1099511627776 -56 4464'],
  ['%5d|%-5d|%05d|%+d|% d|%.3d|%.0d|', [4n, 4n, -4n, 4n, 4n, 4n, 0n], '    4|4    |-0004|+4| 4|004||'],
  ['%#x %#X %#o %#x %#010llx', [255n, 255n, 8n, 0n, 255n], '0xff 0XFF 010 0 0x000000ff'],
  ['%*d|%*d|%.*s|%.*f', [4n, 1n, -4n, 1n, 2n, 'abc', -1n, 0.5], '   1|1   |ab|0.500000'],
  ['%c%3c %5s %p %p', [65n, 66n, 'ab', 0x1000n, 0n], 'A  B    ab 0x1000 (nil)'],
  ['%.0f %.0f %.1f %.2f %#.0f', [0.5, 1.5, 0.25, 1.005, 2], '0 2 0.2 1.00 2.'],
  ['%f %08.2f %f', [1e22, -1.5, -0], '10000000000000000000000.000000 -0001.50 -0.000000'],
  ['%e %.0E %.2e %e', [1234.5, 9.5, 5e-324, 0], '1.234500e+03 1E+01 4.94e-324 0.000000e+00'],
  [
    '%g %g %g %g %#g %.0g %g',
    [100000, 999999.5, 0.0001, 0.00001, 1, 25, 0],
    '100000 1e+06 0.0001 1e-05 1.00000 2e+01 0',
  ],
  ['%a %.1A %a %a', [1.5, 1.09375, 0, 5e-324], '0x1.8p+0 0X1.2P+0 0x0p+0 0x0.0000000000001p-1022'],
  ['%f %05F %+g', [-Infinity, Infinity, NaN], '-inf   INF +nan'],
  ['100%% %y %', [], '100% %y %'],
])('%s', (format, values, expected) => {
  expect(printf(format, ...values)).toBe(expected);
});

test('seventeen digits give a double back', () => {
  fc.assert(
    fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (value) => {
      expect([Number(printf('%.17g', value)), Number(printf('%.16e', value))]).toEqual([value, value]);
    }),
  );
});

test('an output buffer is read up to the record that did not fit', () => {
  const text = new Uint32Array(new TextEncoder().encode('<%s>\0ok\0').buffer);
  const buffer = Uint32Array.of(48, 24, 16, RECORD_KINDS.print, ...text, 0, RECORD_KINDS.print);
  const { printed, dropped } = formatOutput(new Uint8Array(buffer.buffer));
  expect([new TextDecoder().decode(printed), dropped]).toEqual(['<ok>', true]);
});

test('any bytes can be read as an output buffer', () => {
  const contents = fc.string({ unit: fc.constantFrom(...'%%%*.-0#19lhsdfgacpn\0\xff'.split('')) });
  fc.assert(
    fc.property(contents, fc.nat(3), fc.nat(40), (text, kind, size) => {
      const header = new Uint8Array(Uint32Array.of(64, 64, size, kind).buffer);
      const { printed } = formatOutput(Uint8Array.of(...header, ...Buffer.from(text.padEnd(56, '\0'), 'latin1')));
      expect(printed.length).toBeLessThan(2 ** 20);
    }),
  );
});
