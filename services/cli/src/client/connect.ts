import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TenonClient } from '@tenon/client';
import { TenonError } from '@tenon/contracts';
import { homeFolder, urlFile } from '../home.ts';

export interface ConnectOptions {
  url?: string;
  user?: string;
}

function readIfThere(file: string): string | undefined {
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

/** The home's key is sent only to the home's own gateway. */
export function connect({ url: given = process.env.TENON_URL, user }: ConnectOptions): TenonClient {
  const home = homeFolder();
  const local = readIfThere(urlFile(home));
  const url = given || local;
  if (!url)
    throw new TenonError(
      'unavailable',
      'Tenon is not running here. Start it with `tenon up`, or set TENON_URL and TENON_KEY.',
    );
  if (!URL.canParse(url)) throw new TenonError('invalid_request', `"${url}" is not a URL.`);
  const key = process.env.TENON_KEY || (url === local && readIfThere(join(home, 'keys/default')));
  if (!key) throw new TenonError('unauthenticated', `Set TENON_KEY to a key for ${url}.`);
  return new TenonClient({ url, key, user });
}
