// Drives the built page in Chromium: the one on PATH, or the one that CHROMIUM names.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { compile } from '@ptx2spirv/compiler';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { type PreviewServer, preview } from 'vite';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';

const saxpy = readFileSync(new URL('../src/examples/saxpy.ptx', import.meta.url), 'utf8');
const kernelWith = (body: string) =>
  `.version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 p) {\n${body}\n}\n`;
let server: PreviewServer;
let browser: Browser;

beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  server = await preview({ preview: { host: '127.0.0.1', port: 0 }, logLevel: 'warn' });
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
});

afterAll(async () => {
  await browser?.close();
  await server?.close();
});

/** Opens the page. The test fails if it throws, breaks its content policy, or asks any other host for anything. */
async function open(address = '', options: BrowserContextOptions = {}): Promise<Page> {
  const home = server.resolvedUrls?.local[0] ?? '';
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 }, ...options });
  const faults: string[] = [];
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.context().on(
    'request',
    (request) =>
      request
        .url()
        .replace(/^blob:/, '')
        .startsWith(home) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(new URL(address, home).href);
  await expect.poll(textOf(page, '#status')).not.toContain('Loading');
  return page;
}

const textOf = (page: Page, selector: string) => async () => (await page.locator(selector).allInnerTexts()).join('\n');
const clickLine = (page: Page, pane: string, text: string) =>
  page.locator(`${pane} .cm-line`, { hasText: text }).first().click();

async function type(page: Page, source: string): Promise<void> {
  await page.getByLabel('PTX source').focus();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText(source);
}

/** With SCREENSHOTS set to a folder, saves what the page looks like. */
async function shoot(page: Page, name: string): Promise<void> {
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
}

test('a selected line and what it became are highlighted, from either side', async () => {
  const page = await open();
  await clickLine(page, '#source', 'fma.rn.f32');
  await expect.poll(textOf(page, '#listing .linked')).toMatch(/^ *%\w+ = OpExtInst .* fma .*$/);
  await shoot(page, 'playground');
  await clickLine(page, '#listing', 'OpStore');
  await expect.poll(textOf(page, '#source .linked')).toContain('st.global.f32');

  await page.getByLabel('Target').selectOption('vulkan');
  await clickLine(page, '#source', 'fma.rn.f32');
  await expect.poll(textOf(page, '#listing .linked')).toContain(' Fma ');
});

test('each example runs on the interpreter, and compiles for both targets', async () => {
  const page = await open();
  for (const [title, result] of [
    ['A loop: Collatz', '0 1 7 2 5 8 16 3 19 6 14 9 9 17 17 4 12 20 20 7 7 15 15 10 23 10 111'],
    ['Shared memory', '15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0'],
    ['Warp shuffles', '2016'],
    ['printf', 'block 0, thread 1\nblock 1, thread 0'],
    ['Out of bounds', 'Line 17'],
    ['SAXPY', '104.5 105 105.5 100 100 100 100'],
  ]) {
    await page.getByLabel('Example').selectOption(title);
    await expect.poll(textOf(page, '#results')).toContain(result);
    for (const label of ['Vulkan', 'OpenCL']) {
      await page.getByLabel('Target').selectOption({ label });
      await expect.poll(textOf(page, '#status')).toBe(`Compiled for ${label}`);
    }
    if (title === 'Out of bounds') await shoot(page, 'fault');
  }
});

test('diagnostics come as you type, and lead to their place', async () => {
  const page = await open();
  await page.getByLabel('Example').selectOption('Mistakes');
  await expect.poll(textOf(page, '#status')).toBe('4 errors');
  expect(await page.locator('.cm-lintRange-error').count()).toBeGreaterThanOrEqual(4);
  expect(await page.getByText('Download').isDisabled()).toBe(true);
  await shoot(page, 'mistakes');
  await page.getByRole('button', { name: /did you mean `data`/ }).click();
  for (let letter = 0; letter < 'date'.length; letter++) await page.keyboard.press('Delete');
  await page.keyboard.type('data');
  await expect.poll(textOf(page, '#status')).toBe('3 errors');
});

test('the IR after a pass, and its graph', async () => {
  const page = await open('', { colorScheme: 'dark' });
  await page.getByLabel('Example').selectOption('A loop: Collatz');
  await page.getByLabel('Passes').check();
  await page.getByLabel('After').selectOption('lower-to-ir');
  await clickLine(page, '#source', 'shr.u32');
  await expect.poll(textOf(page, '#listing .linked')).toContain('set[');
  await page.getByLabel('After').selectOption('build-ssa');
  await expect.poll(textOf(page, '#listing')).toContain('= phi ');
  await shoot(page, 'passes');

  await page.getByRole('radio', { name: 'Graph' }).check();
  await expect.poll(() => page.locator('#graph .edge.back').count()).toBe(1);
  expect(await page.locator('#graph .block.linked').count()).toBe(1);
  await page.locator('#graph .block', { hasText: 'return' }).click();
  await expect.poll(textOf(page, '#source .linked')).toContain('st.global.u32');
  const [picture, loop] = await Promise.all(
    ['#graph svg', '#graph .edge.back'].map((part) => page.locator(part).boundingBox()),
  );
  expect(loop?.x).toBeGreaterThanOrEqual(picture?.x ?? Number.NaN);
  await shoot(page, 'graph');
});

test('the download is what the compiler gives', async () => {
  const page = await open();
  await page.getByLabel('Target').selectOption('vulkan');
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Download').click()]);
  const words = new Uint32Array(Uint8Array.from(readFileSync(await download.path())).buffer);
  expect(words).toEqual(compile(saxpy, { target: 'vulkan' }).words);
});

test('a link holds the source, and markup in it stays text', async () => {
  const markup = '<img src=x onerror=alert(1)>';
  const page = await open('', { permissions: ['clipboard-read', 'clipboard-write'] });
  await type(page, kernelWith(`// é & #\nmov.u32 "${markup}";`));
  await page.getByLabel('Target').selectOption('vulkan');
  await page.getByLabel('Launch').fill(`k<<<${markup.slice(0, -1)}>>>()`);
  await expect.poll(textOf(page, '#status')).toBe('1 error');
  await page.getByText('Copy link').click();
  await expect.poll(textOf(page, '#status')).toBe('Link copied');
  const link = await page.evaluate(() => navigator.clipboard.readText());

  const other = await open(link);
  await other.getByRole('button', { name: 'Run' }).click();
  await expect.poll(textOf(other, '#results')).toContain('<img src=x');
  expect(await textOf(other, '#problems')()).toContain(markup);
  expect(await textOf(other, '#source')()).toContain('// é & #');
  expect(await other.getByLabel('Target').inputValue()).toBe('vulkan');
  expect(await other.locator('img[src=x]').count()).toBe(0);
  expect(await textOf(await open(link.slice(0, -40)), '#source')()).toContain('This link is damaged');
});

test('a new kernel gets a launch, and a bad launch or an endless loop gets a message', async () => {
  const page = await open();
  await type(page, kernelWith('spin: bra spin;'));
  await expect.poll(() => page.getByLabel('Launch').inputValue()).toBe('k<<<1, 32>>>(u32[32] = index)');
  await page.keyboard.press('ControlOrMeta+Enter');
  await expect.poll(textOf(page, '#results')).toContain('Line 5');
  for (const [launch, message] of [
    ['k<<<1, 1>>>()', 'k needs an argument for each of (p)'],
    ['k<<<1, 1>>>(i32[4])', 'i32 is not one of'],
    ['k<<<1, 1>>>(u32[4] = 1.5)', '“1.5” is not an integer'],
    ['k<<<9999, 999>>>(0)', 'at most 65536 threads'],
    ['j<<<1, 1>>>(0)', '`j`'],
  ]) {
    await page.getByLabel('Launch').fill(launch);
    await page.keyboard.press('Enter');
    await expect.poll(textOf(page, '#results')).toContain(message);
  }
});

test('Tab reaches every control, and passes through both editors', async () => {
  const page = await open();
  const reached: string[] = [];
  for (let step = 0; step < 10; step++) {
    await page.keyboard.press('Tab');
    reached.push(await page.evaluate(() => document.activeElement?.closest('[id]')?.id ?? ''));
  }
  expect(reached).toEqual([
    'example',
    'target',
    'copy-link',
    'download',
    'source',
    'view',
    'listing',
    'launch',
    'run-form',
    'results',
  ]);
  await page.getByRole('radio', { name: 'SPIR-V' }).press('ArrowLeft');
  await page.locator('#graph .block').first().waitFor();
});

test('on a narrow screen the panes are stacked, and the page does not scroll sideways', async () => {
  const page = await open('', { viewport: { width: 360, height: 720 } });
  await expect.poll(textOf(page, '#results')).toContain('105.5');
  const [source, output] = await Promise.all(
    ['#source-pane', '#output-pane'].map((id) => page.locator(id).boundingBox()),
  );
  expect(output?.y).toBeGreaterThanOrEqual((source?.y ?? 0) + (source?.height ?? 0) - 1);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  await shoot(page, 'narrow');
});
