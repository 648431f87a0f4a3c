// A text editor that reports which lines are selected, and can mark lines as linked to a selection elsewhere.

import { defaultKeymap } from '@codemirror/commands';
import { searchKeymap } from '@codemirror/search';
import { EditorState, type Extension, StateEffect, type StateEffectType, StateField } from '@codemirror/state';
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from '@codemirror/view';

export interface EditorOptions {
  /** What a screen reader calls it. */
  readonly label: string;
  readonly extensions: Extension;
  /** Called when the user moves the cursor or the selection. */
  onSelect(): void;
}

export class Editor {
  readonly view: EditorView;
  readonly #link: StateEffectType<readonly number[]> = StateEffect.define();

  constructor(parent: HTMLElement, options: EditorOptions) {
    const linked = Decoration.line({ class: 'linked' });
    const linkedLines = StateField.define<DecorationSet>({
      create: () => Decoration.none,
      update: (marks, { effects, changes, state }) => {
        const lines = effects.find((effect) => effect.is(this.#link))?.value as readonly number[] | undefined;
        return lines
          ? Decoration.set(
              lines.map((line) => linked.range(state.doc.line(line).from)),
              true,
            )
          : marks.map(changes);
      },
      provide: (field) => EditorView.decorations.from(field),
    });
    // Tab is left unbound, so that it moves the focus on.
    const extensions = [
      options.extensions,
      linkedLines,
      lineNumbers(),
      highlightSpecialChars(),
      keymap.of([...defaultKeymap, ...searchKeymap]),
      EditorState.tabSize.of(4),
      EditorView.contentAttributes.of({ 'aria-label': options.label }),
      EditorView.updateListener.of(({ selectionSet }) => {
        if (selectionSet) options.onSelect();
      }),
    ];
    this.view = new EditorView({ parent, extensions });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Replaces only what differs at the two ends, so that the view stays where it is scrolled to. */
  set text(text: string) {
    const old = this.text;
    const shorter = Math.min(old.length, text.length);
    let head = 0;
    while (head < shorter && old[head] === text[head]) head++;
    let tail = 0;
    while (head + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    this.view.dispatch({
      changes: { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) },
    });
  }

  /** Numbered from 1. */
  get selectedLines(): number[] {
    const { doc, selection } = this.view.state;
    const { from, to, empty } = selection.main;
    const first = doc.lineAt(from).number;
    // A selection that ends at the start of a line holds none of it.
    return Array.from({ length: doc.lineAt(empty ? to : to - 1).number - first + 1 }, (_, index) => first + index);
  }

  /** Marks these lines and no others. With `reveal`, scrolls to the first, without moving the page. */
  link(lines: readonly number[], reveal: boolean): void {
    const { state, scrollDOM } = this.view;
    const existing = lines.filter((line) => line >= 1 && line <= state.doc.lines);
    this.view.dispatch({ effects: this.#link.of(existing) });
    if (!reveal || existing.length === 0) return;
    const { top, bottom } = this.view.lineBlockAt(state.doc.line(existing[0]).from);
    const isInView = top >= scrollDOM.scrollTop && bottom + 20 <= scrollDOM.scrollTop + scrollDOM.clientHeight;
    if (!isInView) scrollDOM.scrollTop = top - scrollDOM.clientHeight / 3;
  }

  /** Puts the cursor and the focus at a place. */
  goTo(line: number, column: number = 1): void {
    const { doc } = this.view.state;
    const { from, to } = doc.line(Math.min(line, doc.lines));
    this.view.dispatch({ selection: { anchor: Math.min(from + column - 1, to) }, scrollIntoView: true });
    this.view.focus();
  }
}
