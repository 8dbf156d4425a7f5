// A server that refuses every revision before 2026-07-28.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

export function successorServer() {
  const server = new McpServer({ name: 'successor', version: '1' });
  server.registerTool('double', { inputSchema: z.object({ n: z.number() }) }, ({ n }) => ({
    content: [{ type: 'text', text: `twice is ${2 * n}` }],
  }));
  return server;
}

if (process.argv[2] === 'stdio') serveStdio(successorServer, { legacy: 'reject' });
