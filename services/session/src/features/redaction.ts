import { Injectable } from '@nestjs/common';
import type { ToolResult } from '@tenon/contracts';
import type { Feature } from '../loop/feature.ts';
import type { RunContext } from '../loop/run.ts';
import type { ToolCall } from '../loop/tool.ts';

/** Keeps the tenant's secrets out of tool results, and so out of events and prompts. */
@Injectable()
export class Redaction implements Feature {
  afterTool(run: RunContext, _call: ToolCall, result: ToolResult): ToolResult {
    return { ...result, output: run.config.redact(result.output) };
  }
}
