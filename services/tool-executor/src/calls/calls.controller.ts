import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import { type InputOf, recoverTool, runTool, type ToolDispatch, type ToolResult } from '@tenon/contracts';
import { CallsService } from './calls.service.ts';

@Controller()
export class CallsController {
  constructor(private readonly calls: CallsService) {}

  @Handle(runTool)
  run(dispatch: ToolDispatch, context: CallContext<string>): Promise<ToolResult> {
    return this.calls.run(dispatch, context);
  }

  @Handle(recoverTool)
  recover(call: InputOf<typeof recoverTool>, { signal }: CallContext): Promise<ToolResult> {
    return this.calls.recover(call, signal);
  }
}
