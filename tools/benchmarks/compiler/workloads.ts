// PTX of any size, to show how the compiler's time grows.

const HEADER: string = '.version 8.0\n.target sm_80\n.address_size 64\n';

/** Eleven lines with a load, a diamond, a loop, arithmetic, shared memory and a barrier. */
function step(index: number): string {
  const [before, loaded, value] = [0, 1, 2].map((offset) => `%r${index * 2 + offset}`);
  return `  ld.global.u32 ${loaded}, [%address+${4 * (index % 1024)}];
  mad.lo.s32 ${value}, ${loaded}, ${index + 3}, ${before};
  setp.lt.s32 %test, ${value}, %thread;
  @%test bra SKIP${index};
AGAIN${index}:
  shr.u32 ${value}, ${value}, 3;
  setp.gt.u32 %test, ${value}, ${loaded};
  @%test bra AGAIN${index};
SKIP${index}:
  st.shared.u32 [tile+${4 * (index % 64)}], ${value};
  bar.sync 0;
`;
}

function kernel(name: string, steps: number): string {
  return `.visible .entry ${name}(.param .u64 data)
{
  .shared .u32 tile[64];
  .reg .b32 %r<${steps * 2 + 1}>, %thread;
  .reg .b64 %address;
  .reg .pred %test;
  ld.param.u64 %address, [data];
  mov.u32 %thread, %tid.x;
  mov.u32 %r0, %thread;
${Array.from({ length: steps }, (_, index) => step(index)).join('')}  st.global.u32 [%address], %r${steps * 2};
  ret;
}
`;
}

/** A module of so many kernels, each of so many steps. */
export function generateModule(kernels: number, steps: number): string {
  return HEADER + Array.from({ length: kernels }, (_, index) => kernel(`kernel${index}`, steps)).join('\n');
}
