// BENCH_RETRIEVAL_DATA names a folder of JSON files, each a list of corpora: {items, questions: [{query, gold}]}.
// Recall@k is the share of a question's gold ids among the `metadata.id` of its first k results.
import { globSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { TenonClient } from '@tenon/client';
import { addMemories, createKey, type MemoryItem, memoryLimits, searchMemories } from '@tenon/contracts';
import { report } from '../measure.ts';
import { Stage } from '../stage.ts';

interface Corpus {
  items: MemoryItem[];
  questions: { query: string; gold: string[] }[];
}

const folder = process.env.BENCH_RETRIEVAL_DATA;
const files = folder ? globSync(join(folder, '*.json')).toSorted() : [];
if (files.length > 0) await measure();
else
  console.log('\nRetrieval: skipped. Set BENCH_RETRIEVAL_DATA to a folder of corpora (see docs/memory.md).');

async function measure(): Promise<void> {
  await using stage = await Stage.open('Retrieval with no embedding model');
  const admin = await stage.tenant('bench');
  for (const file of files) {
    const recalls: number[][] = [];
    for (const [index, corpus] of (JSON.parse(readFileSync(file, 'utf8')) as Corpus[]).entries()) {
      const { key } = await admin.call(createKey, {
        body: { role: 'member', user: `${basename(file)}-${index}` },
      });
      recalls.push(...(await ask(new TenonClient({ url: stage.url, key }), corpus)));
    }
    const mean = (column: number): number =>
      (100 * recalls.reduce((sum, row) => sum + (row[column] ?? 0), 0)) / recalls.length;
    report(`${basename(file)}, ${recalls.length} questions, in %`, {
      'recall@1': mean(0),
      'recall@5': mean(1),
      'recall@10': mean(2),
    });
  }
}

async function ask(user: TenonClient, { items, questions }: Corpus): Promise<number[][]> {
  for (let from = 0; from < items.length; from += memoryLimits.items)
    await user.call(addMemories, { body: { items: items.slice(from, from + memoryLimits.items) } });
  const recalls: number[][] = [];
  for (const { query, gold } of questions) {
    const { data } = await user.call(searchMemories, { body: { query, limit: 10 } });
    const ids = data.map(({ metadata }) => metadata.id);
    recalls.push(
      [1, 5, 10].map((k) => gold.filter((id) => ids.slice(0, k).includes(id)).length / gold.length),
    );
  }
  return recalls;
}
