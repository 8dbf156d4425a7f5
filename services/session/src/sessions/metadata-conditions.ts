import { readJson } from '@tenon/contracts';
import { Prisma } from '@tenon/database';

/** What a query's `metadata={…}`, `metadata[KEY]=VALUE` and `metadata.KEY=VALUE` ask for, all of it. */
export function metadataConditions(query: object): Prisma.SessionWhereInput[] {
  return Object.entries(query).flatMap(([name, given]: [string, unknown]) => {
    if (name === 'metadata' && typeof given === 'string') {
      const fields = readJson(Buffer.from(given), name) as object;
      return Object.entries(fields).map(([key, value]) => anyOf(key, [value]));
    }
    const [, bracketed, key = bracketed] = /^metadata(?:\[(.*)\]|\.(.*))$/s.exec(name) ?? [];
    return key === undefined ? [] : anyOf(key, [given].flat().map(String).flatMap(readingsOf));
  });
}

/** A URL cannot tell the text "7" from the number. */
function readingsOf(text: string): unknown[] {
  if (text === 'true' || text === 'false') return [text, text === 'true'];
  return Number.isFinite(Number(text)) && String(Number(text)) === text ? [text, Number(text)] : [text];
}

function anyOf(key: string, values: unknown[]): Prisma.SessionWhereInput {
  return { OR: values.map((value) => ({ metadata: { path: [key], equals: value ?? Prisma.JsonNull } })) };
}
