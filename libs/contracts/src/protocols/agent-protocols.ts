import { z } from 'zod';
import { allow } from '../caller.ts';
import { ByName } from '../ids.ts';
import { route } from '../route.ts';

/** A client's own name for a conversation. It is the caller's alone, with one agent. */
export const ThreadName = z.string().min(1).max(256);

const ofAgent = { service: 'gateway', roles: allow.users, params: ByName } as const;

export const runAgUi = route({
  ...ofAgent,
  name: 'runAgUi',
  method: 'POST',
  path: '/v1/agents/{name}/ag-ui',
  summary: 'Run an agent, or answer its interrupts, in the AG-UI protocol',
  body: z.looseObject({}).describe('A RunAgentInput, as AG-UI defines it.'),
  produces: ['text/event-stream'],
});

export const postA2a = route({
  ...ofAgent,
  name: 'postA2a',
  method: 'POST',
  path: '/v1/agents/{name}/a2a',
  summary: 'An agent as an A2A server (JSON-RPC, versions 1.0 and 0.3)',
  body: z.looseObject({}).describe('A JSON-RPC request, as A2A defines it.'),
  response: z.looseObject({}),
  produces: ['text/event-stream'],
});

export const getAgentCard = route({
  ...ofAgent,
  name: 'getAgentCard',
  method: 'GET',
  path: '/v1/agents/{name}/.well-known/agent-card.json',
  summary: 'Read an agent’s A2A card',
  response: z.looseObject({}),
});

export const listAgentTools = route({
  ...ofAgent,
  name: 'listAgentTools',
  method: 'GET',
  path: '/v1/agents/{name}/tools',
  summary: 'List the tools that the caller can call through an agent',
  response: z.object({
    data: z.array(
      z.object({
        name: z.string(),
        description: z.string(),
        server: z.string().nullable().describe('The MCP server that it belongs to.'),
      }),
    ),
    next_cursor: z.null(),
  }),
});
