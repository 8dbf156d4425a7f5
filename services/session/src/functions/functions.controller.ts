import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  functionTools,
  type InputOf,
  memoryTools,
  postToolResult,
  type Reply,
  schedulingTools,
  TenonError,
  workspaceTools,
} from '@tenon/contracts';
import { DocumentsStore } from '@tenon/tenancy';
import { JsonSchemas } from '../structured/json-schemas.ts';
import { ClientCalls } from './client-calls.ts';

const builtIn = new Set([
  ...[workspaceTools, memoryTools, schedulingTools].flatMap(Object.keys),
  'apply_patch',
  'delegate',
  'delete_file',
  'judge_items',
  'locate',
  'recall_result',
  'request_approval',
  'run_check',
  'send_file',
  'todo',
  'use_skill',
  'verify_task',
  'web_fetch',
  'web_search',
  'write_skill',
]);

@Controller()
export class FunctionsController {
  constructor(
    private readonly documents: DocumentsStore,
    private readonly schemas: JsonSchemas,
    private readonly client: ClientCalls,
  ) {}

  @Handle(functionTools.put)
  async put(request: InputOf<typeof functionTools.put>): Reply<typeof functionTools.put> {
    const { caller, params, body } = request;
    if (params.name.includes('.'))
      throw new TenonError('invalid_request', 'name: providers take no "." in the name of a tool.');
    if (builtIn.has(params.name) || params.name.startsWith('mcp_'))
      throw new TenonError('invalid_request', `name: "${params.name}" is kept for a built-in or MCP tool.`);
    await this.schemas.assertUsable(caller.tenant, body.input_schema, 'input_schema');
    return this.documents.put(functionTools, request, body);
  }

  @Handle(postToolResult)
  answer({ caller, params, body }: InputOf<typeof postToolResult>): Reply<typeof postToolResult> {
    return this.client.answer(caller, params.id, body);
  }
}
