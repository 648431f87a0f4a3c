// Lets lavapipe and PoCL share a process, as they do in the tests. Each brings its own LLVM, and the dynamic linker
// keeps one copy of each template instance for the whole process, whatever the version. The driver that loads second
// then calls into the other's LLVM and crashes. So the tests use a copy of lavapipe whose LLVM keeps to its own.
import { copyFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const DYNAMIC_SYMBOLS_SECTION: number = 11;
const SYMBOL_BYTES: number = 24;
const BINDING = { weak: 2, unique: 10 } as const;
const PROTECTED_VISIBILITY: number = 3;

function bindToOwnSymbols(elf: Buffer): Buffer {
  const [headers, headerBytes, count] = [
    Number(elf.readBigUInt64LE(0x28)),
    elf.readUInt16LE(0x3a),
    elf.readUInt16LE(0x3c),
  ];
  for (let header = headers; header < headers + count * headerBytes; header += headerBytes) {
    if (elf.readUInt32LE(header + 4) !== DYNAMIC_SYMBOLS_SECTION) continue;
    const [start, size] = [Number(elf.readBigUInt64LE(header + 0x18)), Number(elf.readBigUInt64LE(header + 0x20))];
    for (let info = start + 4; info < start + size; info += SYMBOL_BYTES) {
      if (elf[info] >> 4 === BINDING.unique) elf[info] = (BINDING.weak << 4) | (elf[info] & 0xf);
      const defined = elf.readUInt16LE(info + 2) !== 0;
      if (defined && elf[info] >> 4 === BINDING.weak) elf[info + 1] = PROTECTED_VISIBILITY;
    }
  }
  return elf;
}

/** Makes the copy in `folder` from the conda `prefix` if it is not there, and returns its manifest. */
export function separateLavapipe(prefix: string, folder: string): string {
  if (!existsSync(folder)) {
    const draft = mkdtempSync(folder);
    const libraries = join(prefix, 'lib');
    const llvm = readdirSync(libraries).find((name) => name.startsWith('libLLVM.so.'))!;
    writeFileSync(join(draft, llvm), bindToOwnSymbols(readFileSync(join(libraries, llvm))));
    copyFileSync(join(libraries, 'libvulkan_lvp.so'), join(draft, 'libvulkan_lvp.so'));
    const manifest = JSON.parse(readFileSync(join(prefix, 'share/vulkan/icd.d/lvp_icd.x86_64.json'), 'utf8'));
    manifest.ICD.library_path = './libvulkan_lvp.so';
    writeFileSync(join(draft, 'manifest.json'), JSON.stringify(manifest));
    renameSync(draft, folder);
  }
  return join(folder, 'manifest.json');
}
