import { basename } from 'node:path';
import {
  addMemories,
  addMemoryDocument,
  deleteMemory,
  getMemory,
  listMemories,
  type Memory,
  type MemoryPlace,
  searchMemories,
  SearchMode,
} from '@tenon/contracts';
import { type Command, Option } from 'commander';
import mime from 'mime';
import { withLimit, withPlace } from '../client/arguments.ts';
import { call, listAll } from '../client/connect.ts';
import { type Columns, print, printTable, shortTime, tell } from '../client/output.ts';
import { readBytes } from '../files/read-text.ts';

const columns: Columns<Memory> = {
  id: (memory) => memory.id,
  scope: (memory) => memory.group ?? memory.scope,
  at: (memory) => shortTime(memory.at),
  content: (memory) => memory.content,
};

export function define(command: Command): void {
  const placed = (name: string, description: string): Command =>
    withPlace(command.command(name).description(description));

  placed('add', 'remember a note')
    .argument('<text...>')
    .action(async (words: string[], place: MemoryPlace) => {
      const { data } = await call(addMemories, { body: { items: [{ content: words.join(' '), ...place }] } });
      print(data[0], data[0]?.id);
    });
  placed('import', 'remember documents: text, Markdown, HTML, PDF, docx, xlsx or pptx')
    .argument('<file...>')
    .action(async (files: string[], place: MemoryPlace) => {
      const added: Memory[] = [];
      for (const file of files) {
        const upload = new Blob([await readBytes(file)], { type: mime.getType(file) ?? 'text/plain' });
        added.push(await call(addMemoryDocument, { query: { ...place, name: basename(file) }, upload }));
        tell(`Saved ${file}.`);
      }
      print(added, added.map(({ id }) => id).join('\n'));
    });
  withLimit(placed('search', 'search, best first'), 10)
    .argument('<query...>')
    .addOption(new Option('--mode <mode>').choices(SearchMode.options))
    .action(async (words: string[], options: MemoryPlace & { mode?: SearchMode; limit: number }) => {
      const { data, notices } = await call(searchMemories, { body: { query: words.join(' '), ...options } });
      printTable(data, columns);
      for (const notice of notices) tell(notice);
    });
  withLimit(placed('list', 'list the memories, last added first')).action(
    async ({ limit, ...query }: MemoryPlace & { limit: number }) =>
      printTable(await listAll(listMemories, { query }, { most: limit }), columns),
  );
  command
    .command('show')
    .description('print a memory whole')
    .argument('<id>')
    .action(async (id: string) => {
      const memory = await call(getMemory, { params: { id } });
      print(memory, memory.content);
    });
  command
    .command('delete')
    .description('forget a memory')
    .argument('<id>')
    .action(async (id: string) => {
      await call(deleteMemory, { params: { id } });
      print({ id }, 'Deleted it.');
    });
}
