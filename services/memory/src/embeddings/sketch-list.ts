import { sketchBytes } from './sketch.ts';

/** A first pass reads this much of every sketch, and a second the rest of the closest. */
const headBytes = sketchBytes / 4;
const recordBytes = 4 + sketchBytes;
const candidates = { least: 200, most: 2000 } as const;

/** Heads lie apart from tails, so that the first pass reads memory in one run. */
interface Page {
  numbers: Int32Array;
  heads: Int32Array;
  tails: Int32Array;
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
    const page = {
      numbers: extended(small?.numbers, records, 0, 4),
      heads: extended(small?.heads, records, 4, 4 + headBytes),
      tails: extended(small?.tails, records, 4 + headBytes, recordBytes),
    };
    // Postgres writes the numbers with their high byte first.
    Buffer.from(page.numbers.buffer, small?.numbers.byteLength).swap32();
    this.last = page.numbers.at(-1) ?? this.last;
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
    const measure = (part: 'heads' | 'tails', wanted: Int32Array, within: number): Int32Array => {
      const histogram = new Int32Array(sketchBytes * 8 + 1);
      for (const page of pages) addDistances(page[part], wanted, within, page.distances, histogram);
      return histogram;
    };
    const heads = measure('heads', query.slice(0, headBytes / 4), 0);
    const wholes = measure(
      'tails',
      query.slice(headBytes / 4),
      distanceAt(heads, Math.max(this.count * 0.15, 5000)),
    );

    const edge = distanceAt(wholes, limit);
    const plausible = Math.min(edge + 1.5 * Math.sqrt(edge), distanceAt(wholes, candidates.most));
    const cut = Math.max(plausible, distanceAt(wholes, Math.max(depth, candidates.least)));
    const found = pages.flatMap(({ numbers, distances }) => notBeyond(cut, numbers, distances));
    // Any number of chunks can tie.
    const most = Math.max(depth, candidates.most);
    return found
      .toSorted((x, y) => x.distance - y.distance)
      .slice(0, most)
      .map(({ number }) => number);
  }
}

/** What was there, followed by some bytes of each record. */
function extended(before: Int32Array | undefined, records: Buffer, from: number, to: number): Int32Array {
  const all = new Int32Array((before?.length ?? 0) + ((records.length / recordBytes) * (to - from)) / 4);
  all.set(before ?? []);
  const added = new Uint8Array(all.buffer, before?.byteLength);
  for (let at = 0; at * recordBytes < records.length; at++)
    records.copy(added, at * (to - from), at * recordBytes + from, at * recordBytes + to);
  return all;
}

/** Adds the differing bits of one part to each distance that is `within` the bound so far, and rules out the others. */
function addDistances(
  sketches: Int32Array,
  query: Int32Array,
  within: number,
  distances: Uint16Array,
  histogram: Int32Array,
): void {
  const words = query.length;
  for (let at = 0; at < distances.length; at++) {
    let distance = distances[at] ?? 0;
    if (distance > within) {
      distances[at] = 0xff_ff;
      continue;
    }
    for (let word = 0, base = at * words; word < words; word++) {
      let bits = (sketches[base + word] ?? 0) ^ (query[word] ?? 0);
      bits = (bits - ((bits >>> 1) & 0x55_55_55_55)) | 0;
      bits = ((bits & 0x33_33_33_33) + ((bits >>> 2) & 0x33_33_33_33)) | 0;
      distance += Math.imul((bits + (bits >>> 4)) & 0x0f_0f_0f_0f, 0x01_01_01_01) >>> 24;
    }
    distances[at] = distance;
    histogram[distance] = (histogram[distance] ?? 0) + 1;
  }
}

function notBeyond(
  cut: number,
  numbers: Int32Array,
  distances: Uint16Array,
): { number: number; distance: number }[] {
  const found = [];
  for (let at = 0; at < distances.length; at++) {
    const distance = distances[at] ?? 0;
    if (distance <= cut) found.push({ number: numbers[at] ?? 0, distance });
  }
  return found;
}

function distanceAt(histogram: Int32Array, rank: number): number {
  let seen = 0;
  const distance = histogram.findIndex((count) => (seen += count) >= rank);
  return distance === -1 ? histogram.length : distance;
}
