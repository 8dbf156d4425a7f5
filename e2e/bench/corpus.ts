export const width = 768;
const vocabulary = 50_000;
const topics = 200;

/** Seeded synthetic chunks: 80 words each by Zipf's law, and a vector for every text. */
export class Corpus {
  readonly vectors = new Map<string, Float32Array>();
  private seed = 1;
  private readonly centres: Float32Array[] = Array.from({ length: topics }, () => this.noise());

  /** Vectors lie around 200 topics. Uniform ones have no structure, which is the hardest case for any index. */
  constructor(private readonly uniform: boolean) {}

  chunks(count: number): string[] {
    return Array.from({ length: count }, () => this.text(80));
  }

  /** Its words are drawn like a chunk's, so most queries hold some of the commonest. */
  query(): string {
    return this.text(6);
  }

  /** By exact search. */
  nearest(query: string, chunks: string[], count: number): string[] {
    const target = this.vectors.get(query) ?? new Float32Array(width);
    const scored = chunks.map((text) => ({ text, score: dot(target, this.vectors.get(text) ?? target) }));
    return scored
      .toSorted((a, b) => b.score - a.score)
      .slice(0, count)
      .map(({ text }) => text);
  }

  private text(words: number): string {
    const text = Array.from(
      { length: words },
      () => `word${Math.floor(vocabulary ** this.random()).toString(36)}x`,
    ).join(' ');
    const centre = this.uniform ? undefined : this.centres[Math.floor(this.random() * topics)];
    const vector = this.noise().map((value, at) => value + (centre?.[at] ?? 0));
    const length = Math.sqrt(dot(vector, vector));
    this.vectors.set(
      text,
      vector.map((value) => value / length),
    );
    return text;
  }

  private noise(): Float32Array {
    return new Float32Array(width).map(() => this.random() + this.random() - 1);
  }

  private random(): number {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return this.seed / 2_147_483_647;
  }
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < width; at++) sum += (a[at] ?? 0) * (b[at] ?? 0);
  return sum;
}
