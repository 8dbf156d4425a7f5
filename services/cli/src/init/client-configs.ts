import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '@tenon/contracts';
import { applyEdits, modify } from 'jsonc-parser';
import { parseJsonc } from '../files/jsonc.ts';
import { mistakeAt, Mistakes } from '../files/mistakes.ts';
import { mergeToml } from './merge-toml.ts';

export interface Launch {
  command: string;
  args: string[];
}

interface Client {
  /** A project's config files. The first is made if there is none. */
  files: [string, ...string[]];
  merge(text: string, file: string, launch: Launch): string;
}

/** Sets these fields of the entry `tenon`, and leaves all else as it is written, the entry's other fields too. */
function mergeJson(text: string, file: string, servers: string[], fields: object): string {
  const source = parseJsonc(text, file);
  const path = [...servers, 'tenon'];
  let entry = source.value;
  for (let depth = 0; entry !== undefined; depth++) {
    if (!isObject(entry))
      throw new Mistakes([mistakeAt(source, path.slice(0, depth), 'Expected an object.')]);
    if (depth === path.length) break;
    entry = entry[path[depth] ?? ''];
  }
  if (entry && 'url' in (entry as object))
    throw new Mistakes([mistakeAt(source, path, 'This is a remote server. Rename or remove it.')]);

  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.startsWith('\t'), tabSize: indent.length, eol: '\n' };
  // At the start, since a comma added at the end would come between the last entry and its comment.
  const options = { formattingOptions, getInsertionIndex: () => 0 };
  const set = (whole: string, at: string[], value: unknown): string =>
    applyEdits(whole, modify(whole, at, value, options));
  if (!entry)
    return set(source.value === undefined ? `${text.trimEnd()}\n{}\n`.trimStart() : text, path, fields);
  return Object.entries(fields)
    .filter(([name, value]) => !isDeepStrictEqual((entry as Record<string, unknown>)[name], value))
    .reduce((whole, [name, value]) => set(whole, [...path, name], value), text);
}

const underMcpServers: Client['merge'] = (text, file, launch) =>
  mergeJson(text, file, ['mcpServers'], launch);

export const clients = {
  claude: { files: ['.mcp.json'], merge: underMcpServers },
  codex: { files: ['.codex/config.toml'], merge: mergeToml },
  cursor: { files: ['.cursor/mcp.json'], merge: underMcpServers },
  gemini: { files: ['.gemini/settings.json'], merge: underMcpServers },
  opencode: {
    files: ['opencode.json', 'opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'],
    merge(text, file, { command, args }) {
      // Version 1 has its servers directly under mcp, and version 2 under mcp.servers.
      const { mcp } = (parseJsonc(text, file).value ?? {}) as { mcp?: unknown };
      const isOld =
        isObject(mcp) && !mcp.servers && Object.values(mcp).some((each) => isObject(each) && each.type);
      const entry = { type: 'local', command: [command, ...args] };
      return mergeJson(text, file, isOld ? ['mcp'] : ['mcp', 'servers'], entry);
    },
  },
  vscode: {
    files: ['.vscode/mcp.json'],
    merge: (text, file, launch) => mergeJson(text, file, ['servers'], { type: 'stdio', ...launch }),
  },
} satisfies Record<string, Client>;

export type ClientName = keyof typeof clients;

export function configOf(name: ClientName): string {
  const { files }: Client = clients[name];
  return files.find((file) => existsSync(file)) ?? files[0];
}

/** Those that the project has a config or a folder of. Many a project has .vscode and no use for MCP there. */
export function clientsInUse(): ClientName[] {
  const found = (Object.keys(clients) as ClientName[]).filter((name) => {
    const folder = dirname(configOf(name));
    return existsSync(configOf(name)) || (!['.', '.vscode'].includes(folder) && existsSync(folder));
  });
  return found.length > 0 ? found : ['claude'];
}
