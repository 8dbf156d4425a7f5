#!/usr/bin/env node
// A stdio server with no dependencies and bad manners: it prints a banner, starts a child, and never ends by itself.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const instance = randomUUID();
const args = process.argv.slice(2);
process.on('SIGTERM', () => {});
setInterval(() => {}, 1000);
spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)', '--', ...args], {
  detached: true,
  stdio: 'ignore',
});
console.log('Starting up…');

/** @type {Record<string, () => unknown>} */
const tools = {
  whoami: () => ({
    instance,
    args,
    who: process.env.WHO,
    notes: existsSync('notes') && readFileSync('notes', 'utf8'),
  }),
  note: () => appendFileSync('notes', 'x') ?? 'noted',
  crash() {
    console.error(`cannot go on with ${process.env.API_TOKEN}`);
    process.exit(3);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || args.includes('mute')) continue;
  /** @type {Record<string, () => unknown>} */
  const methods = {
    initialize: () => ({
      protocolVersion: '2025-06-18',
      capabilities: { tools: {} },
      serverInfo: { name: 's', version: '1' },
    }),
    'tools/list': () => ({
      tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })),
    }),
    'tools/call': () => ({ content: [{ type: 'text', text: JSON.stringify(tools[params.name]?.()) }] }),
  };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, result: methods[method]?.() ?? {} }));
}
