import { existsSync } from 'node:fs';
import {
  messageOf,
  TenonError,
  type WorkspaceCursor,
  type WorkspaceEntry,
  type WorkspacePage,
} from '@tenon/contracts';
import type { Entry, Workspace } from './workspace.ts';

const pageBytes = 2 ** 20;

/** A walk lists each folder in name order, and so sorts like this. */
function rank(path: string): string {
  return path.replaceAll('/', '\0');
}

/** About a megabyte of a workspace, from a cursor on. It keeps no state, so any call can be repeated. */
export async function readEntries(
  workspace: Workspace,
  from: WorkspaceCursor = { path: '', offset: 0 },
  room: number = pageBytes,
): Promise<WorkspacePage> {
  const entries: WorkspaceEntry[] = [];
  if (!existsSync(workspace.root)) return { entries };
  const isDue = ({ path }: Entry): boolean => rank(path) >= rank(from.path);
  const closed = new Set<string>();
  const descend = (folder: Entry): boolean =>
    !closed.has(folder.path) && (isDue(folder) || from.path.startsWith(`${folder.path}/`));

  for await (const found of workspace.walk('.', descend)) {
    if (!isDue(found)) continue;
    const { path } = found;
    if (room <= 0) return { entries, next: { path, offset: 0 } };
    const offset = path === from.path ? from.offset : 0;
    const entry = await describe(workspace, found, offset, room).catch((): WorkspaceEntry => ({
      kind: 'unreadable',
      path,
    }));
    if (!entry) continue;
    entries.push(entry);
    if (entry.kind === 'unreadable') closed.add(path);
    const bytes = entry.kind === 'file' ? Buffer.byteLength(entry.base64, 'base64') : 0;
    if (bytes === room) return { entries, next: { path, offset: offset + bytes } };
    room -= bytes + path.length + 200;
  }
  return { entries };
}

/** Undefined for a pipe or a socket, which hold nothing. */
async function describe(
  workspace: Workspace,
  { path, kind }: Entry,
  offset: number,
  room: number,
): Promise<WorkspaceEntry | undefined> {
  if (kind === 'folder') {
    // Fails here, and not in the middle of the walk, if the folder cannot be listed.
    await workspace.walk(path, () => false).next();
    return { kind, path };
  }
  if (kind === 'other') {
    const target = await workspace.readLink(path);
    return target === undefined ? undefined : { kind: 'link', path, target };
  }
  await using file = await workspace.openForReading(path);
  const { mode, size } = await file.stat();
  const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.max(Math.min(room, size - offset), 0)), {
    position: offset,
  });
  return { kind, path, mode: mode & 0o777, offset, base64: buffer.toString('base64', 0, bytesRead) };
}

export async function writeEntries(workspace: Workspace, entries: WorkspaceEntry[]): Promise<void> {
  for (const entry of entries) {
    await writeEntry(workspace, entry).catch((error: NodeJS.ErrnoException) => {
      if (
        error instanceof TenonError ||
        /^E(EXIST|NOENT|NOTDIR|LOOP|NAMETOOLONG|ACCES|RR_INVALID_ARG)/.test(error.code ?? '')
      )
        throw new TenonError(
          'invalid_request',
          `"${entry.path}" cannot be put in its workspace: ${error instanceof TenonError ? messageOf(error) : error.code}`,
        );
      throw error;
    });
  }
}

async function writeEntry(workspace: Workspace, entry: WorkspaceEntry): Promise<void> {
  if (entry.kind === 'folder') await (await workspace.makeFolder(entry.path)).close();
  if (entry.kind === 'link') await workspace.makeLink(entry.path, entry.target);
  if (entry.kind !== 'file') return;
  await using file = await workspace.openForWriting(entry.path);
  if ((await file.stat()).size !== entry.offset)
    throw new TenonError('invalid_request', 'its parts do not follow one another.');
  await file.writev([Buffer.from(entry.base64, 'base64')], entry.offset);
  // It stays writable for its next part.
  await file.chmod((entry.mode & 0o777) | 0o600);
}
