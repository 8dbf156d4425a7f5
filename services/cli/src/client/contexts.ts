import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HttpUrl, SignedIn, TenonError } from '@tenon/contracts';
import { applyEdits, modify } from 'jsonc-parser';
import { z } from 'zod';
import { parseJsonc } from '../files/jsonc.ts';
import { parseAt } from '../files/mistakes.ts';
import { decodeText } from '../files/read-text.ts';
import { homeFolder } from '../home.ts';

/** An installation, and who we are there. */
export const Context = z.strictObject({
  url: HttpUrl,
  key: z.string().optional(),
  admin_key: z.string().optional(),
  tenant: z.string().optional(),
  user: z.string().optional(),
  /** Its `tenant` chose the issuer, which a refresh must go to. */
  login: SignedIn.omit({ status: true }).extend({ tenant: z.string().optional() }).optional(),
});
export type Context = z.infer<typeof Context>;

const Config = z.strictObject({
  current: z.string().optional(),
  contexts: z.record(z.string(), Context).default({}),
});

/** The context of the `tenon up` in this home. It is in no file. */
export const localName = 'local';

export function configFile(): string {
  return process.env.TENON_CONFIG || join(homeFolder(), 'contexts.json');
}

function configText(): string {
  return existsSync(configFile()) ? decodeText(readFileSync(configFile()), configFile()) : '';
}

export function readConfig(text: string = configText()): z.infer<typeof Config> {
  const source = parseJsonc(text, configFile());
  return parseAt(source, [], Config, source.value ?? {});
}

export function contextNamed(name: string): Context {
  const { contexts } = readConfig();
  if (Object.hasOwn(contexts, name)) return contexts[name] as Context;
  const known = [localName, ...Object.keys(contexts)].join(', ');
  throw new TenonError('not_found', `There is no context "${name}". There are: ${known}.`);
}

/** Sets one field, or removes it. Comments stay, and a file that cannot be read is never written over. */
export function editConfig(path: string[], value: unknown): void {
  const text = configText();
  readConfig(text);
  const formattingOptions = { insertSpaces: true, tabSize: 2, insertFinalNewline: true };
  const edited = applyEdits(text, modify(text, path, value, { formattingOptions }));
  readConfig(edited);
  const file = existsSync(configFile()) ? realpathSync(configFile()) : configFile();
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, edited, { mode: 0o600, flush: true });
  renameSync(`${file}.${process.pid}`, file);
}

/** Credentials belong to an address, so a context that moves loses them. */
export function saveContext(name: string, changes: Partial<Context>): void {
  if (name === localName)
    throw new TenonError(
      'invalid_request',
      `"${localName}" always means the Tenon of this home. Choose another name.`,
    );
  const old = readConfig().contexts[name];
  if (!old || (changes.url && changes.url !== old.url)) return editConfig(['contexts', name], changes);
  for (const [field, value] of Object.entries(changes)) editConfig(['contexts', name, field], value);
}
