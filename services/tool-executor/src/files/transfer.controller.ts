import { parse } from 'node:path';
import { getSystemErrorMessage } from 'node:util';
import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { fetchWorkspaceFile, type InputOf, placeUpload, TenonError } from '@tenon/contracts';
import { readBytes } from '../tools/file-tools.ts';
import { Volume } from '../workspaces/volume.ts';

const mostNamesakes = 1000;

/** Moves whole files into and out of a workspace. */
@Controller()
export class TransferController {
  constructor(private readonly volume: Volume) {}

  /** Takes the first name that is free or already holds these bytes, so nothing is replaced. */
  @Handle(placeUpload)
  async place({ name, base64, ...ref }: InputOf<typeof placeUpload>): Promise<string> {
    const workspace = await this.volume.open(ref);
    const bytes = Buffer.from(base64, 'base64');
    const { name: stem, ext } = parse(name);
    for (let copy = 1; copy <= mostNamesakes; copy++) {
      const path = `uploads/${stem}${copy === 1 ? '' : `-${copy}`}${ext}`;
      await using file = await workspace.openForWriting(path).catch(explain(path));
      const { size } = await file.stat();
      if (size === 0) await file.writeFile(bytes).catch(explain(path));
      if (size === 0 || (size === bytes.length && bytes.equals(await file.readFile()))) return path;
    }
    throw new TenonError('conflict', `The folder uploads has ${mostNamesakes} files named like "${name}".`);
  }

  @Handle(fetchWorkspaceFile)
  async fetch({ path, ...ref }: InputOf<typeof fetchWorkspaceFile>): Promise<string> {
    const bytes = await readBytes(await this.volume.open(ref), path).catch(explain(path));
    return bytes.toString('base64');
  }
}

/** Node's own message would show the path on the volume. */
function explain(path: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (error.errno === undefined) throw error;
    throw new TenonError('invalid_request', `${JSON.stringify(path)}: ${getSystemErrorMessage(error.errno)}`);
  };
}
