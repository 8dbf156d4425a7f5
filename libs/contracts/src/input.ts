import type { z } from 'zod';
import { messageOf, TenonError } from './errors.ts';

const MiB = 1024 * 1024;

export const limits = {
  messageBytes: MiB,
  uploadBytes: 20 * MiB,
  bodyBytes: 32 * MiB,
  jsonDepth: 64,
} as const;

/** Replaces what Postgres cannot store: NUL and lone surrogates. The length stays, so offsets hold. */
export function cleanText(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\uFFFD');
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Cleans every key and string of a JSON value, and refuses one that is nested too deeply. */
export function cleanJson<T>(value: T, depth: number = 1): T {
  if (typeof value === 'string') return cleanText(value) as T;
  if (typeof value !== 'object' || value === null) return value;
  if (depth > limits.jsonDepth) {
    throw new TenonError('invalid_request', `The JSON is nested more than ${limits.jsonDepth} levels deep.`);
  }
  if (Array.isArray(value)) return value.map((item: unknown) => cleanJson(item, depth + 1)) as T;
  const entries = Object.entries(value).map(([key, item]) => [cleanText(key), cleanJson(item, depth + 1)]);
  return Object.fromEntries(entries) as T;
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Reads a file that a person wrote: UTF-8, with or without a byte order mark, and with any line endings. */
export function readUtf8(bytes: Uint8Array, what: string): string {
  const refusal = (advice: string): TenonError =>
    new TenonError('invalid_request', `${what} is not UTF-8 text. ${advice}`);
  // Postgres cannot store a NUL.
  if (bytes.includes(0)) throw refusal('Save it as UTF-8, without NUL characters.');
  try {
    return utf8.decode(bytes).replaceAll(/\r\n?/g, '\n');
  } catch {
    throw refusal('Save it as UTF-8.');
  }
}

/** Reads JSON that came from outside. */
export function readJson(bytes: Uint8Array, what: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(utf8.decode(bytes));
  } catch (error) {
    throw new TenonError('invalid_request', `${what} is not valid JSON: ${messageOf(error)}`);
  }
  return cleanJson(value);
}

/** Parses outside input. The error names each field at fault. */
export function validate<S extends z.ZodType>(schema: S, value: unknown, what: string): z.output<S> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;

  const found = result.error.issues.flatMap(narrow).slice(0, 10);
  const issues = found.map(({ path, message }) => ({ field: path.join('.') || what, message }));
  const tooLarge = found.some((issue) => issue.code === 'custom' && issue.params?.too_large);
  const message = issues.map((issue) => `${issue.field}: ${issue.message}`).join('; ');
  throw new TenonError(tooLarge ? 'too_large' : 'invalid_request', message, { issues });
}

function narrow(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  const causes = causesOf(issue);
  if (causes.length === 0) return [issue];
  return causes.flatMap(narrow).map((cause) => ({ ...cause, path: [...issue.path, ...cause.path] }));
}

/** Zod says only "Invalid input" of a union. The branch of the right type knows the cause. */
export function causesOf(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union') return [];
  const branch = issue.errors.find(([first]) => first?.code !== 'invalid_type' || first.path.length > 0);
  return branch ?? issue.errors[0] ?? [];
}
