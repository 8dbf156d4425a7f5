import type { Json } from '@tenon/testing';

const pixel =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const objectSchema = { type: 'object', properties: { a: { type: 'string', pattern: 'a' } }, required: ['a'] };
const rpc = (method: string, params: object): object => ({ jsonrpc: '2.0', id: 1, method, params });
const message = { messageId: 'one', role: 'ROLE_USER', contextId: 'one', parts: [{ text: 'hello' }] };

/** Sensible values by field name. `[]` stands for the items of a list. */
export const sensibleValues: Record<string, readonly Json[]> = {
  agent: ['default', 'private'],
  'agents[]': ['default'],
  model: ['main:big', 'main:big', 'main:big', 'agent:default', 'agent:private'],
  group: ['ops'],
  user: ['ann', 'bob'],
  user_id: ['ann'],
  project: ['private'],
  workflow: ['private'],
  workspace: ['private'],
  revision: [1],
  cron: ['0 0 1 1 *', '0 0 29 2 *'],
  every: ['365d'],
  timezone: ['UTC', 'Pacific/Kiritimati'],
  wait: [undefined],
  data: [pixel],
  content_base64: [pixel],
  image_url: [`data:image/png;base64,${pixel}`, { url: `data:image/png;base64,${pixel}` }],
  output_schema: [objectSchema, undefined],
  input_schema: [objectSchema],
  schema: [objectSchema],
  tool: ['list_files', 'memory_search', 'todo'],
  'hosts[]': ['127.0.0.1'],
  'egress_allow[]': ['127.0.0.1'],
  // A tenant with a namespace would wait for a plane that nobody starts.
  namespace: [undefined],
};

/** Bodies for the routes whose schema says little, because another protocol or a refinement has the rules. */
export const exampleBodies: Record<string, readonly Json[]> = {
  postMcp: [
    rpc('initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'a', version: '1' },
    }),
    rpc('tools/list', { cursor: 'a' }),
    rpc('tools/call', { name: 'memory_search', arguments: { query: 'a' }, _meta: { progressToken: 1 } }),
    rpc('resources/read', { uri: 'not a URL' }),
    rpc('prompts/get', { name: 'private', arguments: { a: 'a' } }),
  ],
  postA2a: [
    rpc('SendMessage', { message, configuration: { historyLength: 1 } }),
    rpc('SendStreamingMessage', { message }),
    rpc('GetTask', { id: 'a', historyLength: 1 }),
    rpc('ListTasks', {
      contextId: 'one',
      pageSize: 1,
      pageToken: 'a',
      statusTimestampAfter: '2030-01-01T00:00:00Z',
    }),
    rpc('CancelTask', { id: 'a' }),
  ],
  runAgUi: [
    {
      threadId: 'one',
      runId: 'one',
      state: {},
      tools: [],
      forwardedProps: {},
      messages: [{ id: 'one', role: 'user', content: 'hello' }],
      context: [{ description: 'a', value: 'a' }],
    },
  ],
  runCommand: ['/status', '/help', '/model main:big', '/usage', '/private a'].map((command) => ({ command })),
  createToolRun: [
    { tool: 'write_file', input: { path: 'a', content: 'a' } },
    { tool: 'read_file', input: { path: 'a', offset: 1, limit: 1 } },
    { tool: 'search_files', input: { pattern: 'a', path: '.' } },
    { tool: 'memory_save', input: { content: 'a' } },
    { tool: 'memory_search', input: { query: 'a', limit: 1 } },
    { tool: 'use_skill', input: { name: 'private' } },
  ],
  createAgentTask: [
    { request_id: 'one', session_key: 'one', prompt: 'a', payload: {}, metadata: {}, deadline: '1h' },
  ],
  createTask: [
    { task: 'a', acceptance: ['a'], request_id: 'one', project: 'private', source: { workspace: 'private' } },
  ],
  createEmbeddings: [{ model: 'vectors:small', input: ['a'], dimensions: 8 }],
  putSchedule: [
    { every: '365d', input: 'a', grace: '1h', deadline: '1h' },
    { cron: '0 0 1 1 *', timezone: 'UTC', input: 'a' },
    { at: '2999-01-01T00:00:00Z', input: 'a' },
  ],
  previewSchedule: [
    { cron: '0 0 1 1 *', timezone: 'UTC', after: '2030-01-01T00:00:00Z', count: 2 },
    { every: '1h', after: '2030-01-01T00:00:00Z', count: 2 },
  ],
  putWorkflow: [
    {
      inputs: { a: { default: 'a' } },
      steps: [
        { name: 'one', prompt: '{{ input.a }}' },
        { name: 'two', needs: ['one'], if: 'true', tool: 'list_files', input: { path: '.' } },
      ],
      output: '{{ steps.one.output }}',
    },
  ],
  putHook: [{ prompt: '{{ payload.a }}', if: 'true', session_key: '{{ payload.a }}', delivery_id: 'a' }],
  putSkill: [{ content: '---\nname: private\ndescription: Mine.\n---\nSteps.' }],
  putMcpServer: [
    { command: 'true', args: ['a'], env: { A: 'a' } },
    { url: 'a', headers: { a: 'a' }, oauth: {} },
  ],
  putChannel: [{ slack: { bot_token: 'xoxb-unused', signing_secret: 'unused-secret' }, enabled: false }],
};
