// The launch, and what came of running it.

import type { RunOutcome, Translation } from '../jobs.js';
import { find, html } from './elements.js';

export interface RunEvents {
  onEdit(): void;
  onRun(): void;
  onGoTo(line: number): void;
}

export class RunPane {
  readonly #launch: HTMLInputElement = find('launch', HTMLInputElement);
  readonly #results: HTMLElement = find('results', HTMLElement);
  readonly #events: RunEvents;

  constructor(events: RunEvents) {
    this.#events = events;
    this.#launch.addEventListener('input', () => events.onEdit());
    find('run-form', HTMLFormElement).addEventListener('submit', (event) => {
      event.preventDefault();
      events.onRun();
    });
  }

  get launch(): string {
    return this.#launch.value;
  }

  set launch(text: string) {
    this.#launch.value = text;
    this.#results.replaceChildren();
  }

  /** Replaces a launch whose kernel is gone, as after pasting another module. */
  follow(launches: Translation['launches']): void {
    const kernel = this.launch.split('<<<')[0].trim();
    const isBeingEdited = document.activeElement === this.#launch;
    if (launches.length > 0 && !isBeingEdited && !launches.some(([name]) => name === kernel))
      this.launch = launches[0][1];
  }

  showMessage(message: string): void {
    this.#results.replaceChildren(html('p', {}, message));
  }

  show({ buffers, printed, failure }: RunOutcome): void {
    const parts = [
      failure && this.#describeFailure(failure.message, failure.line),
      printed !== '' && html('pre', {}, printed),
      buffers.length > 0 &&
        html('dl', {}, ...buffers.flatMap(({ name, values }) => [html('dt', {}, name), html('dd', {}, values)])),
    ].filter((part) => part instanceof HTMLElement);
    if (parts.length === 0) this.showMessage('The kernel ran. It has no buffers, and printed nothing.');
    else this.#results.replaceChildren(...parts);
  }

  #describeFailure(message: string, line: number): HTMLElement {
    if (line === 0) return html('p', { class: 'error' }, message);
    const button = html('button', { type: 'button' }, `Line ${line}`);
    button.addEventListener('click', () => this.#events.onGoTo(line));
    return html('p', { class: 'error' }, button, ` ${message}`);
  }
}
