import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import { type FileCandidate, findCandidates, type InputOf, truncate } from '@tenon/contracts';
import { readText } from '../tools/file-tools.ts';
import { worthEntering } from '../tools/search-tools.ts';
import { Volume } from './volume.ts';

const mostFiles = 20_000;
/** A word in a file's path says more than one in its text. */
const pathWeight = 3;

@Controller()
export class CandidatesController {
  constructor(private readonly volume: Volume) {}

  @Handle(findCandidates)
  async find(
    { words, limit, ...ref }: InputOf<typeof findCandidates>,
    { signal }: CallContext,
  ): Promise<FileCandidate[]> {
    const workspace = await this.volume.open(ref);
    const count = (text: string): number => words.filter((word) => text.includes(word)).length;
    const found: (FileCandidate & { score: number })[] = [];
    for await (const { path, kind } of workspace.walk('.', worthEntering, { skipUnreadable: true })) {
      signal.throwIfAborted();
      if (found.length === mostFiles) break;
      const text = kind === 'file' ? await readText(workspace, path).catch(() => undefined) : undefined;
      if (text === undefined) continue;
      const head = text.slice(0, 100_000);
      const lines = head.split('\n');
      const telling = lines.filter((line) => count(line.toLowerCase()) > 0);
      const excerpt = (telling.length > 0 ? telling : lines)
        .slice(0, 5)
        .map((line) => truncate(line.trim(), 160));
      // Through bytes, or the excerpt would keep the whole file in memory.
      const copy = Buffer.from(excerpt.join('\n')).toString();
      found.push({
        path,
        excerpt: copy,
        score: pathWeight * count(path.toLowerCase()) + count(head.toLowerCase()),
      });
    }
    return found.toSorted((a, b) => b.score - a.score).slice(0, limit);
  }
}
