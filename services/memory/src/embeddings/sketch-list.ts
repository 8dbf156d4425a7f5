import { sketchBytes } from './sketch.ts';

const words = sketchBytes / 4;
/** A first pass reads this much of every sketch, and a second the rest of the closest. */
const headWords = words / 4;
const recordBytes = 4 + sketchBytes;
const candidates = { least: 200, most: 2000 } as const;

interface Page {
  numbers: Int32Array;
  sketches: Int32Array;
}

/** One scope's sketches, in the order of their chunks. */
export class SketchList {
  count: number = 0;
  last: number = 0;
  private readonly pages: Page[] = [];

  /** Takes records of a chunk's number and its sketch. */
  append(records: Buffer): void {
    const added = records.length / recordBytes;
    // A small page is merged with the next, so that saving one memory at a time does not make a page of each.
    const small = (this.pages.at(-1)?.numbers.length ?? Infinity) < 1000 ? this.pages.pop() : undefined;
    const kept = small?.numbers.length ?? 0;
    const page = { numbers: new Int32Array(kept + added), sketches: new Int32Array((kept + added) * words) };
    page.numbers.set(small?.numbers ?? []);
    page.sketches.set(small?.sketches ?? []);
    const bytes = new Uint8Array(page.sketches.buffer);
    for (let at = 0; at < added; at++) {
      this.last = page.numbers[kept + at] = records.readInt32BE(at * recordBytes);
      records.copy(bytes, (kept + at) * sketchBytes, at * recordBytes + 4, (at + 1) * recordBytes);
    }
    this.pages.push(page);
    this.count += added;
  }

  /**
   * The chunks that are worth comparing in full: the closest `depth`, and more while the sketches' own
   * error (about the root of their distance) leaves it open that they are among the best `limit`.
   */
  closest(sketch: Buffer, limit: number, depth: number): number[] {
    const query = new Int32Array(Uint8Array.from(sketch).buffer);
    const pages = this.pages.map((page) => ({ ...page, distances: new Uint16Array(page.numbers.length) }));
    const measure = (from: number, to: number, within: number): Int32Array => {
      const histogram = new Int32Array(sketchBytes * 8 + 1);
      for (const { sketches, distances } of pages)
        addDistances(sketches, query, from, to, within, distances, histogram);
      return histogram;
    };
    const heads = measure(0, headWords, 0);
    const wholes = measure(headWords, words, distanceAt(heads, Math.max(this.count * 0.15, 5000)));

    const edge = distanceAt(wholes, limit);
    const plausible = Math.min(edge + 1.5 * Math.sqrt(edge), distanceAt(wholes, candidates.most));
    const cut = Math.max(plausible, distanceAt(wholes, Math.max(depth, candidates.least)));
    const found: { number: number; distance: number }[] = [];
    for (const { numbers, distances } of pages) {
      for (let at = 0; at < distances.length; at++) {
        const distance = distances[at] ?? 0;
        if (distance <= cut) found.push({ number: numbers[at] ?? 0, distance });
      }
    }
    // Any number of chunks can tie.
    const most = Math.max(depth, candidates.most);
    return found
      .toSorted((x, y) => x.distance - y.distance)
      .slice(0, most)
      .map(({ number }) => number);
  }
}

/** Adds the differing bits of some words to each distance that is `within` the bound so far, and rules out the others. */
function addDistances(
  sketches: Int32Array,
  query: Int32Array,
  from: number,
  to: number,
  within: number,
  distances: Uint16Array,
  histogram: Int32Array,
): void {
  for (let at = 0; at < distances.length; at++) {
    let distance = distances[at] ?? 0;
    if (distance > within) {
      distances[at] = 0xff_ff;
      continue;
    }
    for (let word = from, base = at * words; word < to; word++) {
      let bits = (sketches[base + word] ?? 0) ^ (query[word] ?? 0);
      bits = (bits - ((bits >>> 1) & 0x55_55_55_55)) | 0;
      bits = ((bits & 0x33_33_33_33) + ((bits >>> 2) & 0x33_33_33_33)) | 0;
      distance += Math.imul((bits + (bits >>> 4)) & 0x0f_0f_0f_0f, 0x01_01_01_01) >>> 24;
    }
    distances[at] = distance;
    histogram[distance] = (histogram[distance] ?? 0) + 1;
  }
}

function distanceAt(histogram: Int32Array, rank: number): number {
  let seen = 0;
  const distance = histogram.findIndex((count) => (seen += count) >= rank);
  return distance === -1 ? histogram.length : distance;
}
