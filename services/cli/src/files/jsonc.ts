import {
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { type Located, Mistakes } from './mistakes.ts';

export interface Source extends Located {
  value: unknown;
}

/** A list stands for its items. */
export function itemsOf(source: Source): Source[] {
  if (!Array.isArray(source.value)) return [source];
  return source.value.map((value: unknown, index) => ({
    file: source.file,
    value,
    lineOf: (path) => source.lineOf([index, ...path]),
  }));
}

/** JSON as people keep it: with comments and trailing commas. An empty file has the value undefined. */
export function parseJsonc(text: string, file: string): Source {
  const lineAt = (offset: number): number => text.slice(0, offset).split('\n').length;
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  // Later errors mostly follow from the first.
  const [error] = errors;
  if (error) {
    const cause = printParseErrorCode(error.error).replaceAll(/(?<=.)(?=[A-Z])/g, ' ');
    throw new Mistakes([{ file, line: lineAt(error.offset), message: `Not JSON: ${cause.toLowerCase()}.` }]);
  }
  const repeated = tree && repeatedKey(tree);
  if (repeated) {
    const field = repeated.value as string;
    throw new Mistakes([
      { file, line: lineAt(repeated.offset), field, message: 'This field is given twice.' },
    ]);
  }
  return {
    file,
    value: tree && structuredClone(getNodeValue(tree) as unknown),
    lineOf(path) {
      const parents = path.map((_, cut) => path.slice(0, path.length - cut) as JSONPath);
      const node = tree && (parents.map((at) => findNodeAtLocation(tree, at)).find(Boolean) ?? tree);
      return lineAt(node?.offset ?? 0);
    },
  };
}

function repeatedKey({ type, children = [] }: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of children) {
    const key = type === 'object' ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    seen.add(key?.value);
    const below = repeatedKey(child);
    if (below) return below;
  }
  return undefined;
}
