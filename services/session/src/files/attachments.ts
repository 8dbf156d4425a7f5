import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type Caller,
  type EventData,
  type FileRef,
  hasCode,
  type InputPart,
  placeUpload,
  scopeOf,
  type StoredFile,
  TenonError,
  type UserPart,
} from '@tenon/contracts';
import { acrossOwners } from '@tenon/database';
import { fitImage } from '@tenon/images';
import type { Feature } from '../loop/feature.ts';
import { standing } from '../loop/history.ts';
import type { RunContext } from '../loop/run.ts';
import { WorkspacesService } from '../workspaces/workspaces.service.ts';
import { FilesStore, toFileRef } from './files.store.ts';

const source = 'files';

/** Files that a message names: images are shown to the model, and each is copied into the workspace. */
@Injectable()
export class Attachments implements Feature {
  constructor(
    private readonly store: FilesStore,
    private readonly workspaces: WorkspacesService,
    private readonly bus: Bus,
  ) {}

  /** Done as the message is accepted, so that the history never depends on a file that can be deleted. */
  async resolve(
    caller: Caller,
    input: InputPart[],
  ): Promise<Pick<EventData<'message.user'>, 'parts' | 'files'>> {
    const parts: UserPart[] = [];
    const files: FileRef[] = [];
    for (const part of input) {
      if (part.type === 'file') {
        const file = await this.store.get(scopeOf(caller), part.file_id);
        parts.push(...(await this.toParts(caller, file)));
        files.push(toFileRef(file));
      } else parts.push(part);
    }
    return files.length > 0 ? { parts, files } : { parts };
  }

  async beforeModel(run: RunContext): Promise<void> {
    const lines: string[] = [];
    for (const file of awaitingCopy(run)) lines.push(await this.copyToWorkspace(run, file));
    if (lines.length > 0) run.record({ type: 'context.added', data: { source, text: lines.join('\n') } });
  }

  private async toParts(caller: Caller, { id, name, media_type, size }: StoredFile): Promise<UserPart[]> {
    const label = (note: string): UserPart => ({
      type: 'text',
      text: `\n[Attached: ${JSON.stringify(name)}, ${media_type}, ${size} bytes${note}]\n`,
    });
    if (!media_type.startsWith('image/')) return [label('')];
    try {
      const { image, description } = await fitImage((await this.store.read(scopeOf(caller), id)).bytes);
      return [label(`, ${description}`), image];
    } catch (error) {
      if (!hasCode(error, 'invalid_request')) throw error;
      return [label(`. ${error.message}`)];
    }
  }

  private async copyToWorkspace(run: RunContext, { file_id, name }: FileRef): Promise<string> {
    try {
      // The sender's right to the file was checked then. In a group's session the file may be one member's own.
      const { bytes } = await this.store.read(acrossOwners(run.scope.tenant), file_id);
      const path = await this.workspaces.reach(run, (ref, options) =>
        this.bus.call(placeUpload, { ...ref, name, base64: bytes.toString('base64') }, options),
      );
      return `The attached file ${JSON.stringify(name)} is in the workspace at ${JSON.stringify(path)}.`;
    } catch (error) {
      if (run.signal.aborted || !(error instanceof TenonError)) throw error;
      return `The attached file ${JSON.stringify(name)} could not be put in the workspace. ${error.message}`;
    }
  }
}

/** The files of messages that the model has not yet been told the place of. */
function awaitingCopy({ history }: RunContext): FileRef[] {
  if (!history.some((event) => event.type === 'message.user' && event.data.files)) return [];
  const { events } = standing(history);
  const told = events.findLastIndex(
    (event) => event.type === 'context.added' && event.data.source === source,
  );
  return events
    .slice(told + 1)
    .flatMap((event) => (event.type === 'message.user' ? (event.data.files ?? []) : []));
}
