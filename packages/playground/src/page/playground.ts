// Ties the panes to each other and to the worker.

import type { Target } from '@ptx2spirv/compiler';
import { EXAMPLES } from '../examples/examples.js';
import type { Program, Translation } from '../jobs.js';
import { CompilerWorker } from './compiler-worker.js';
import { find, html } from './elements.js';
import { readFragment, type Shared, writeFragment } from './link.js';
import { OutputPane } from './output-pane.js';
import { RunPane } from './run-pane.js';
import { SourcePane } from './source-pane.js';

const TYPING_PAUSE_MS: number = 150;
/** Compressing more than this on each pause in typing would be felt. "Copy link" has no such limit. */
const LONGEST_SOURCE_KEPT_IN_ADDRESS: number = 100_000;

export class Playground {
  readonly #worker: CompilerWorker = new CompilerWorker();
  readonly #examples: HTMLSelectElement = find('example', HTMLSelectElement);
  readonly #target: HTMLSelectElement = find('target', HTMLSelectElement);
  readonly #status: HTMLElement = find('status', HTMLElement);
  readonly #download: HTMLButtonElement = find('download', HTMLButtonElement);
  readonly #source: SourcePane = new SourcePane({
    onEdit: () => this.#changed(TYPING_PAUSE_MS),
    onSelect: () => this.#linkSelection(),
    onRun: () => void this.#run(),
  });
  readonly #output: OutputPane = new OutputPane({
    onChoose: () => this.#changed(0),
    onPick: (origins) => this.#source.editor.link(origins, true),
  });
  readonly #runner: RunPane = new RunPane({
    onEdit: () => this.#keepInAddress(),
    onRun: () => void this.#run(),
    onGoTo: (line) => this.#source.editor.goTo(line),
  });
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isTranslating: boolean = false;
  /** Counts changes, so that the answer to an old question is dropped. */
  #revision: number = 0;

  start(): void {
    const custom = new Option('Your own', '');
    custom.disabled = true;
    this.#examples.append(...EXAMPLES.map(({ title }) => new Option(title)), custom);
    this.#examples.addEventListener('change', () => this.#openExample(this.#examples.selectedIndex));
    this.#target.addEventListener('change', () => this.#changed(0));
    this.#download.addEventListener('click', () => void this.#save().catch((error: Error) => this.#say(error.message)));
    find('copy-link', HTMLElement).addEventListener('click', () => void this.#copyLink());
    addEventListener('hashchange', () => this.#openAddress());
    this.#openAddress();
  }

  get #program(): Program {
    return { source: this.#source.editor.text, target: this.#target.value as Target };
  }

  #say(message: string): void {
    this.#status.textContent = message;
  }

  #openAddress(): void {
    const shared = readFragment(location.hash);
    if (shared !== undefined) this.#open(shared);
    else if (location.hash.includes('ptx='))
      this.#open({ source: '// This link is damaged: it may have been cut short.\n', target: 'opencl', launch: '' });
    else this.#openExample(0);
  }

  #openExample(index: number): void {
    this.#open({ ...EXAMPLES[index], target: this.#program.target });
    void this.#run();
  }

  #open({ source, target, launch }: Shared): void {
    this.#source.editor.text = source;
    this.#source.editor.view.dispatch({ selection: { anchor: 0 } });
    this.#source.editor.view.scrollDOM.scrollTop = 0;
    this.#target.value = target;
    this.#runner.launch = launch;
    this.#changed(0);
  }

  #changed(delay: number): void {
    this.#revision++;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#translate(), delay);
  }

  async #translate(): Promise<void> {
    if (this.#isTranslating) return;
    this.#isTranslating = true;
    const revision = this.#revision;
    const program = this.#program;
    this.#examples.value = EXAMPLES.find(({ source }) => source === program.source)?.title ?? '';
    try {
      const translation = await this.#worker.ask('translate', {
        ...program,
        view: this.#output.view,
        stage: this.#output.stage,
      });
      if (revision === this.#revision) this.#show(translation);
    } catch (error) {
      this.#download.disabled = true;
      this.#say((error as Error).message);
    }
    this.#isTranslating = false;
    if (revision === this.#revision) this.#keepInAddress();
    else this.#changed(0);
  }

  #show(translation: Translation): void {
    const { problems, isCompiled, launches } = translation;
    this.#source.showProblems(problems);
    this.#output.show(translation);
    this.#runner.follow(launches);
    this.#linkSelection();
    this.#download.disabled = !isCompiled;
    const errors = problems.filter(({ severity }) => severity === 'error');
    const failure = errors.some(({ kind }) => kind === 'invalid')
      ? `${errors.length} ${errors.length === 1 ? 'error' : 'errors'}`
      : 'Valid PTX, but not supported';
    this.#say(isCompiled ? `Compiled for ${this.#target.selectedOptions[0].text}` : failure);
  }

  #linkSelection(): void {
    const lines = this.#source.editor.selectedLines;
    this.#source.editor.link(lines, false);
    this.#output.link(lines);
  }

  async #run(): Promise<void> {
    const request = { source: this.#program.source, launch: this.#runner.launch };
    this.#runner.showMessage('Running…');
    try {
      this.#runner.show(await this.#worker.ask('run', request));
    } catch (error) {
      this.#runner.showMessage((error as Error).message);
    }
  }

  async #save(): Promise<void> {
    const words = await this.#worker.ask('assemble', this.#program);
    if (words === undefined) return;
    const href = URL.createObjectURL(new Blob([words.slice()], { type: 'application/octet-stream' }));
    html('a', { href, download: 'module.spv' }).click();
    URL.revokeObjectURL(href);
  }

  /** So that reloading the page loses nothing. */
  #keepInAddress(): void {
    if (this.#program.source.length <= LONGEST_SOURCE_KEPT_IN_ADDRESS) this.#writeAddress();
  }

  #writeAddress(): void {
    history.replaceState(null, '', writeFragment({ ...this.#program, launch: this.#runner.launch }));
  }

  async #copyLink(): Promise<void> {
    this.#writeAddress();
    try {
      await navigator.clipboard.writeText(location.href);
      this.#say('Link copied');
    } catch {
      this.#say('The link is in the address bar');
    }
  }
}
