// Lanes that are at one place, and run together.

import { type Frame, type Lanes, lanesOf } from './frame.js';

export class Strand {
  frame: Frame;
  /** The index of the segment that they run next. */
  position: number;
  readonly mask: number;
  readonly lanes: Lanes;

  constructor(frame: Frame, position: number, mask: number) {
    this.frame = frame;
    this.position = position;
    this.mask = mask;
    this.lanes = lanesOf(mask);
  }

  /** Some of these lanes, at the same place. */
  only(mask: number): Strand {
    return mask === this.mask ? this : new Strand(this.frame, this.position, mask);
  }

  /** The lanes, parted by a key that each one gives. */
  groupBy<Key>(keyOf: (lane: number) => Key): [Key, Strand][] {
    const first = keyOf(this.lanes[0]);
    if (this.lanes.every((lane) => keyOf(lane) === first)) return [[first, this]];
    const masks = new Map<Key, number>();
    for (const lane of this.lanes) {
      const key = keyOf(lane);
      masks.set(key, (masks.get(key) ?? 0) | (1 << lane));
    }
    return Array.from(masks, ([key, mask]) => [key, this.only(mask)]);
  }

  /** Whether this comes earlier in the program than another strand. A call counts as where it was made. */
  isBehind(other: Strand): boolean {
    let { frame, position } = this;
    let { frame: otherFrame, position: otherPosition } = other;
    while (frame !== otherFrame) {
      if (frame.depth >= otherFrame.depth) {
        position = frame.site?.position ?? 0;
        frame = frame.caller as Frame;
      } else {
        otherPosition = otherFrame.site?.position ?? 0;
        otherFrame = otherFrame.caller as Frame;
      }
    }
    return position === otherPosition ? this.frame.depth < other.frame.depth : position < otherPosition;
  }
}
