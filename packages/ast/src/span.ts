// Places in the source. Only offsets are carried; lines and columns are worked out when they are shown.

/** A range of the source text, in UTF-16 code units, with `end` left out. Every syntax node is its own span. */
export interface Span {
  readonly start: number;
  readonly end: number;
}
