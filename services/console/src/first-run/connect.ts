import { createChatCompletion, getTenant, patchSettings, providers, putTenant } from '@tenon/contracts';
import type { z } from 'zod';
import { clientFor } from '../api/credentials.ts';

export interface Connection {
  name: string;
  protocol: 'openai' | 'anthropic';
  base_url: string;
  api_key?: string;
  model: string;
  spec: { context?: string; pricing?: { input: number; output: number } };
}

export interface Connected {
  model: string;
  answer: string;
  ms: number;
}

/** Adds the provider, asks its model one question, and makes it the default. One that does not answer is not kept. */
export async function connect({ name, model: id, spec, ...provider }: Connection): Promise<Connected> {
  const client = clientFor(providers.put);
  const taken = new Set((await Array.fromAsync(client.list(providers.list))).map((other) => other.name));
  const params = { name };
  for (let count = 2; taken.has(params.name); count++) params.name = `${name}-${count}`;
  const model = `${params.name}:${id}`;
  await client.call(providers.put, { params, body: { ...provider, models: { [id]: spec } } });

  const started = performance.now();
  const body = { model, max_tokens: 256, messages: [{ role: 'user', content: 'Say hello in five words.' }] };
  const completion = await client
    .call(createChatCompletion, { body: body as z.input<typeof createChatCompletion.body> })
    .catch(async (error: unknown) => {
      await client.call(providers.delete, { params });
      throw error;
    });
  const ms = performance.now() - started;
  await client.call(patchSettings, { body: { models: { default: model } } });
  const [choice] = completion.choices as { message: { content: string | null } }[];
  return { model, answer: choice?.message.content ?? '', ms };
}

export function hostOf(base_url: string): string {
  const { hostname, port, protocol } = new URL(base_url);
  return `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
}

/** Only the platform admin may open a private address to a tenant. */
export async function allowHost(code: string, host: string): Promise<void> {
  const client = clientFor(putTenant);
  const tenant = await client.call(getTenant, { params: { code } });
  await client.call(putTenant, {
    params: { code },
    body: { ...tenant, egress_allow: [...tenant.egress_allow, host] },
  });
}
