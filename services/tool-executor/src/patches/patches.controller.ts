import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import {
  applyPatch,
  branchWorkspace,
  type InputOf,
  makePatch,
  type Patch,
  type ToolResult,
  type WorkspaceRef,
} from '@tenon/contracts';
import { CallsService } from '../calls/calls.service.ts';
import { Patches } from './patches.ts';

@Controller()
export class PatchesController {
  constructor(
    private readonly patches: Patches,
    private readonly calls: CallsService,
  ) {}

  @Handle(branchWorkspace)
  async branch({ to, ...from }: InputOf<typeof branchWorkspace>): Promise<null> {
    await this.patches.branch(from, { ...from, workspace: to });
    return null;
  }

  @Handle(makePatch)
  make(workspace: WorkspaceRef): Promise<Patch> {
    return this.patches.make(workspace);
  }

  @Handle(applyPatch)
  apply({ base64, ...call }: InputOf<typeof applyPatch>, { signal }: CallContext): Promise<ToolResult> {
    return this.calls.journalled(call, { repeatable: false, needsRoom: true, signal }, () =>
      this.patches.apply(call, call.call_id, Buffer.from(base64, 'base64')),
    );
  }
}
