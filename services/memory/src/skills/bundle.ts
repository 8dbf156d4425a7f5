import { skillLimits, TenonError } from '@tenon/contracts';

/** A skill's files by their path. */
export type Bundle = Map<string, Uint8Array>;

/** What archivers add of their own accord. */
const litter = /(^|\/)(__MACOSX|\.git|\.DS_Store|Thumbs\.db|\._[^/]*)(\/|$)/;
const skillFile = /(^|\/)skill\.md$/i;

export function refuseEntry(path: string, reason: string): never {
  throw new TenonError('invalid_request', `The file ${JSON.stringify(path.slice(0, 200))} ${reason}.`);
}

/** Takes in files one at a time, and refuses each that is unsafe or too much before its content is read. */
export class Collector {
  readonly files: Bundle = new Map();
  private bytes = 0;
  private entries = 0;

  /** Returns the path in its plain form. Folders pass through here too, since they also cost time. */
  admit(name: string, size: number): string {
    // Windows tools write backslashes.
    const path = name.replaceAll('\\', '/');
    const steps = path.split('/').filter((step) => step !== '' && step !== '.');
    if (/^(\/|[a-z]:)/i.test(path) || steps.includes('..'))
      refuseEntry(name, 'would leave the skill’s folder');
    if (/\p{Cc}/u.test(path) || path.length > 1024 || steps.some((step) => Buffer.byteLength(step) > 255))
      refuseEntry(name, 'has a name that is too long or holds a control character');
    if (++this.entries > skillLimits.entries)
      throw new TenonError('too_large', `A skill may hold ${skillLimits.entries} files and folders at most.`);
    if ((this.bytes += size) > skillLimits.unpackedBytes)
      throw new TenonError('too_large', 'A skill may unpack to 20 MiB at most.');
    return steps.join('/');
  }

  add(path: string, content: Uint8Array): void {
    if (litter.test(path)) return;
    if (path === '' || this.files.has(path)) refuseEntry(path, 'has no name of its own');
    this.files.set(path, content);
  }
}

/** Finds the skill among the files: the outermost one, or else the one whose folder has its name. */
export function findSkill(files: Bundle, name: string): { skillFile: Uint8Array; bundled: Bundle } {
  const folderOf = (path: string): string => path.slice(0, -'SKILL.md'.length);
  const all = [...files.keys()].filter((path) => skillFile.test(path));
  const outermost = all.filter(
    (path) => !all.some((other) => other.length < path.length && path.startsWith(folderOf(other))),
  );
  const [chosen] =
    outermost.length === 1 ? outermost : all.filter((path) => `/${folderOf(path)}`.endsWith(`/${name}/`));
  const content = chosen === undefined ? undefined : files.get(chosen);
  if (chosen === undefined || !content) {
    const found =
      outermost.length > 0
        ? `a folder "${name}". It holds ${outermost.slice(0, 20).join(', ')}`
        : 'any folder';
    throw new TenonError('invalid_request', `The archive has no SKILL.md in ${found}.`);
  }

  const folder = folderOf(chosen);
  const bundled: Bundle = new Map();
  for (const [path, bytes] of files) {
    if (path === chosen || !path.startsWith(folder)) continue;
    for (let end = path.indexOf('/'); end !== -1; end = path.indexOf('/', end + 1)) {
      if (files.has(path.slice(0, end))) refuseEntry(path.slice(0, end), 'is a folder too');
    }
    bundled.set(path.slice(folder.length), runnable(bytes));
  }
  return { skillFile: content, bundled };
}

/** A script that Windows saved names the interpreter "/bin/sh\r", or has a byte order mark before its "#!". */
function runnable(bytes: Uint8Array): Uint8Array {
  const start = Buffer.from(bytes.subarray(0, 200)).toString();
  if (!/^(\uFEFF#!|#![^\n]*\r\n)/.test(start)) return bytes;
  const text = Buffer.from(bytes).toString('latin1');
  return Buffer.from(text.slice(text.indexOf('#!')).replaceAll('\r\n', '\n'), 'latin1');
}
