import { messageOf } from '@tenon/contracts';
import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  type ScalarTag,
} from 'yaml';
import type { Source } from './jsonc.ts';
import { Mistakes, type Path } from './mistakes.ts';

/** Each document of the text, but for the empty ones. */
export function parseYaml(text: string, file: string, customTags: ScalarTag[] = []): Source[] {
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const options = { lineCounter, customTags, merge: true, prettyErrors: false, stringKeys: true };
  const documents = parseAllDocuments(text, options);
  // A warning is an unknown tag or the like, whose value would be misread. Later errors follow from the first.
  const faults = documents.flatMap(({ errors, warnings }) => [
    ...errors.filter(({ code }, index) => index === 0 || code === 'TAG_RESOLVE_FAILED'),
    ...warnings,
  ]);
  if (faults.length > 0)
    throw new Mistakes(faults.map(({ pos, message }) => ({ file, line: lineAt(pos[0]), message })));

  return documents
    .map((document) => {
      const lineOf = (path: Path): number => lineAt(offsetOf(document, path));
      try {
        return { file, lineOf, value: document.toJS() as unknown };
      } catch (error) {
        throw new Mistakes([{ file, line: lineOf([]), message: messageOf(error) }]);
      }
    })
    .filter(({ value }) => value !== null);
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) && node.items.find(({ key }) => isScalar(key) && key.value === String(step));
    node = pair ? pair.value : isSeq(node) && node.items[Number(step)];
    const start = pair ? pair.key : node;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
  }
  return offset;
}
