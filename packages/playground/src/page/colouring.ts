// Syntax colours. PTX, our IR and SPIR-V assembly are alike enough for one short list of patterns each.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import type { Extension } from '@codemirror/state';
import { tags } from '@lezer/highlight';

type Patterns = readonly (readonly [RegExp, string | null])[];

const COMMON: Patterns = [
  [/^"[^"]*"?/, 'string'],
  [/^-?\d[\w.]*/, 'number'],
];

export const PTX: Patterns = [
  [/^\/\/.*/, 'comment'],
  ...COMMON,
  [/^%[\w$]+(?:\.\w+)?/, null],
  [/^[a-z]\w*(?:\.[\w:]+)+|^(?:ret|exit|trap|bra|call)\b(?!\s*:)/, 'operatorKeyword'],
  [/^\.\w+/, 'keyword'],
  [/^[\w$]+/, null],
];

export const LISTING: Patterns = [
  [/^(?:\/\/|; ).*/, 'comment'],
  ...COMMON,
  [/^[%$@&][\w$%.]+/, null],
  [/^(?:[if]\d+|bool|kernel|function|variable|register|parameter|resources)\b|^\.\w+/, 'keyword'],
  [/^b\d+\b/, null],
  [/^(?:Op[A-Z]|[a-z])[\w.]*(?![\w=])/, 'operatorKeyword'],
  [/^[\w$]+/, null],
];

export function colouring(patterns: Patterns): Extension {
  const language = StreamLanguage.define<{ inComment: boolean }>({
    languageData: { commentTokens: { line: '//' } },
    startState: () => ({ inComment: false }),
    token(stream, state) {
      if (state.inComment || stream.match('/*')) {
        state.inComment = !stream.match(/^.*?\*\//);
        if (state.inComment) stream.skipToEnd();
        return 'comment';
      }
      const found = patterns.find(([pattern]) => stream.match(pattern));
      if (found === undefined) stream.next();
      return found?.[1] ?? null;
    },
  });
  const style = HighlightStyle.define([
    { tag: tags.comment, color: 'var(--quiet)' },
    { tag: tags.keyword, color: 'var(--keyword)' },
    { tag: tags.operatorKeyword, color: 'var(--accent)' },
    { tag: tags.number, color: 'var(--number)' },
    { tag: tags.string, color: 'var(--string)' },
  ]);
  return [language, syntaxHighlighting(style)];
}
