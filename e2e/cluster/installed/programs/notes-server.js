// A stdio MCP server with no dependencies. Its one tool leaves a file, which shows on whose volume it ran.
import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { createInterface } from 'node:readline';

/** @type {Record<string, (params: { arguments: { name: string } }) => object>} */
const methods = {
  initialize: () => ({
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'notes', version: '1' },
  }),
  'tools/list': () => ({
    tools: [{ name: 'note', inputSchema: { type: 'object', properties: { name: { type: 'string' } } } }],
  }),
  'tools/call': (params) => {
    writeFileSync(params.arguments.name, '');
    return { content: [{ type: 'text', text: `noted on ${hostname()}` }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = methods[method]?.(params);
  const answer = result ? { result } : { error: { code: -32_601, message: 'Method not found' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
