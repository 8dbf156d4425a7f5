import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { z } from 'zod';
import { parseJsonc, type Source } from '../files/jsonc.ts';
import { parseAt, type Path } from '../files/mistakes.ts';
import { readText } from '../files/read-text.ts';
import { parseToml } from '../files/toml.ts';
import type { Findings } from './draft.ts';

export async function readSource(file: string): Promise<Source> {
  const text = await readText(file);
  return /\.toml$/i.test(file)
    ? { file, value: parseToml(text, file), lineOf: () => 0 }
    : parseJsonc(text, file);
}

/** A schema names the fields that are carried over, so every other field of the file is listed as left out. */
export async function readConfig<Value>(
  findings: Findings,
  file: string,
  schema: z.ZodType<Value>,
): Promise<Value | undefined> {
  if (!existsSync(file)) return undefined;
  const source = await readSource(file);
  const known = parseAt(source, [], schema, source.value ?? {});
  for (const path of unknownPaths(source.value, known, []))
    findings.leaveOut({ file, line: source.lineOf(path), field: path.join('.') });
  return known;
}

function unknownPaths(given: unknown, known: unknown, path: Path): Path[] {
  if (typeof given !== 'object' || typeof known !== 'object' || !given || !known) return [];
  return Object.entries(given).flatMap(([key, value]) => {
    const at = [...path, Array.isArray(given) ? Number(key) : key];
    if (key in known) return unknownPaths(value, (known as Record<string, unknown>)[key], at);
    return value === '' || value === null || key === '$schema' ? [] : [at];
  });
}

/** Lists those of some files and folders that hold anything. */
export function leaveOutFiles(findings: Findings, folder: string, names: string[], why?: string): void {
  for (const file of names.map((name) => join(folder, name))) {
    const found = statSync(file, { throwIfNoEntry: false });
    if (found && (!found.isDirectory() || readdirSync(file).length > 0)) findings.leaveOut({ file }, why);
  }
}

/** A path as Windows writes it means the same here. */
export function portablePath(path: string): string {
  return path.replaceAll('\\', '/');
}
