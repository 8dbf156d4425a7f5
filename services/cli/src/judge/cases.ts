import { Inquiry, type Question } from '@tenon/contracts';
import { z } from 'zod';
import { itemsOf, parseJsonc, type Source } from '../files/jsonc.ts';
import { gatherMistakes, mistakeAt, Mistakes, parseAt } from '../files/mistakes.ts';
import { readText } from '../files/read-text.ts';
import { parseYaml } from '../files/yaml.ts';

const Label = z.union([z.boolean(), z.number(), z.string()]);
export type Label = z.infer<typeof Label>;

const Case = Inquiry.extend({ point: z.string().default('all'), expected: z.record(z.string(), Label) });
export type Case = z.infer<typeof Case> & { line: number };

/** YAML documents, a list in YAML or JSON, or JSON Lines. */
export async function readCases(file: string): Promise<Case[]> {
  const sources = sourcesOf(await readText(file), file).flatMap(itemsOf);
  if (sources.length === 0) throw new Mistakes([{ file, message: 'It holds no case.' }]);
  return gatherMistakes(sources, (source) => {
    const written = parseAt(source, [], Case, source.value);
    const faults = Object.entries(written.expected).flatMap(([id, label]) => {
      const fault = faultOf(written.questions[id], label);
      return fault ? [mistakeAt(source, ['expected', id], fault)] : [];
    });
    if (Object.keys(written.expected).length === 0)
      faults.push(mistakeAt(source, ['expected'], 'Label at least one question.'));
    if (faults.length > 0) throw new Mistakes(faults);
    return { ...written, line: source.lineOf([]) };
  });
}

function sourcesOf(text: string, file: string): Source[] {
  if (/\.jsonc?$/i.test(file)) return [parseJsonc(text, file)].filter(({ value }) => value !== undefined);
  if (!/\.(jsonl|ndjson)$/i.test(file)) return parseYaml(text, file);
  return text.split('\n').flatMap((line, index) => {
    try {
      const { value } = parseJsonc(line, file);
      return value === undefined ? [] : [{ file, value, lineOf: () => index + 1 }];
    } catch (error) {
      throw error instanceof Mistakes
        ? new Mistakes(error.mistakes.map((mistake) => ({ ...mistake, line: index + 1 })))
        : error;
    }
  });
}

function faultOf(question: Question | undefined, label: Label): string | undefined {
  if (!question) return 'There is no such question.';
  if (question.type === 'boolean') return typeof label === 'boolean' ? undefined : 'Expected true or false.';
  const allowed = Object.keys(question.criteria);
  return allowed.includes(String(label)) ? undefined : `Expected one of ${allowed.join(', ')}.`;
}
