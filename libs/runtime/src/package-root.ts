import { readFileSync } from 'node:fs';
import { findPackageJSON } from 'node:module';
import { dirname } from 'node:path';

const manifest = findPackageJSON('./', import.meta.url) ?? 'package.json';

/** Where Tenon is installed or checked out. */
export const packageRoot: string = dirname(manifest);

export const { version } = JSON.parse(readFileSync(manifest, 'utf8')) as { version: string };
