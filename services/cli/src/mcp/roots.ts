import { existsSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { TenonError, validate } from '@tenon/contracts';
import { z } from 'zod';
import { holds, holdsHome } from '../files/folders.ts';

const Listed = z.object({ roots: z.array(z.object({ uri: z.string() })) });

/** The folders that a client lets tasks be made from. */
export interface Roots {
  roots: string[];
  source: 'mcp_roots' | 'cwd';
}

function refuse(message: string): never {
  throw new TenonError('invalid_request', `workspace: ${message}`);
}

function realFolder(path: string): string {
  return existsSync(path) && statSync(path).isDirectory()
    ? realpathSync(path)
    : refuse(`${path} is no folder.`);
}

/** Takes the client's answer to roots/list. Without roots, the project is where the client started Tenon. */
export function readRoots(answer: unknown = { roots: [] }): Roots {
  const roots = validate(Listed, answer, 'roots').roots.map(({ uri }) =>
    /^file:\/\/(localhost)?\//.test(uri)
      ? realFolder(fileURLToPath(uri))
      : refuse(`the root ${uri} is not local.`),
  );
  if (roots.length > 0) return { roots: [...new Set(roots)], source: 'mcp_roots' };
  const cwd = realFolder(process.cwd());
  if (holdsHome(cwd))
    refuse(`the client gave no roots, and started tenon mcp in ${cwd}, which is no project.`);
  return { roots: [cwd], source: 'cwd' };
}

/** A model may choose a root or a folder in one, and nothing wider. */
export function chooseFolder({ roots }: Roots, asked: string | undefined): string {
  const only = roots.length === 1 ? roots[0] : undefined;
  if (!only && !isAbsolute(asked ?? '')) refuse(`give one of these, or a folder in one: ${roots.join(', ')}`);
  const folder = realFolder(resolve(only ?? '', asked ?? ''));
  return roots.some((root) => holds(root, folder))
    ? folder
    : refuse(`${folder} is outside ${roots.join(', ')}.`);
}
