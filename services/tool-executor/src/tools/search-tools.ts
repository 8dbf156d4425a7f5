import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { messageOf, TenonError, truncate } from '@tenon/contracts';
import { RE2JS } from 're2js';
import type { Entry } from '../workspaces/workspace.ts';
import { readText } from './file-tools.ts';
import { collectLines, type WorkspaceTool } from './tool.ts';

const leniently = { skipUnreadable: true };

export function worthEntering({ path }: Entry): boolean {
  return !['.git', 'node_modules'].includes(basename(path));
}

export const listFiles: WorkspaceTool<'list_files'> = ({ path, recursive }, { workspace }) => {
  async function* names(): AsyncGenerator<string> {
    for await (const entry of workspace.walk(
      path,
      (folder) => recursive && worthEntering(folder),
      leniently,
    )) {
      yield entry.kind === 'folder' ? `${entry.path}/` : entry.path;
    }
  }
  return collectLines(names(), 'The folder is empty.');
};

/** RE2 takes linear time, so no pattern can stall the executor for other tenants. */
function compile(pattern: string, ignoreCase: boolean): RE2JS {
  try {
    return RE2JS.compile(pattern, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  } catch (error) {
    throw new TenonError('invalid_request', `pattern: ${messageOf(error)}`);
  }
}

const wildcards = new Map(Object.entries({ '**/': '(?:.*/)?', '*': '.*', '?': '[^/]' }));

/** Node's own matcher backtracks, so a glob becomes RE2 too. Brackets stay literal, as in `[id].ts`. */
function globToPattern(glob: string): string {
  return glob.replaceAll(/\*\*\/|\{([^{}]*,[^{}]*)\}|./gsu, (token, choices?: string) =>
    choices
      ? `(?:${choices.split(',').map(globToPattern).join('|')})`
      : (wildcards.get(token) ?? RE2JS.quote(token)),
  );
}

export const searchFiles: WorkspaceTool<'search_files'> = async (input, { workspace, signal }) => {
  const expression = compile(input.pattern, input.ignore_case);
  const glob = RE2JS.compile(globToPattern(input.glob ?? '*'), RE2JS.DOTALL);

  async function* matches(): AsyncGenerator<string> {
    for await (const { path, kind } of workspace.walk(input.path, worthEntering, leniently)) {
      if (kind !== 'file' || !(glob.matches(path) || glob.matches(basename(path)))) continue;
      const text = await readText(workspace, path).catch(() => '');
      for (const [index, line] of text.split(/\r?\n/).entries()) {
        if (index % 500 === 0) await setImmediate().then(() => signal.throwIfAborted());
        if (expression.matcher(truncate(line, 20_000)).find())
          yield `${path}:${index + 1}: ${truncate(line, 500)}`;
      }
    }
  }
  return collectLines(matches(), 'Nothing matches.');
};
