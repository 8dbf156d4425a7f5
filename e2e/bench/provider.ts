// A provider that costs as little CPU as it can, since it shares the machine with what is measured.
// In the last message, "[tool]" asks for one tool call, and "[pace N]" for N ms between chunks.
import { createServer, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { chunks } from './answer.ts';

const head = { id: 'chatcmpl-bench', object: 'chat.completion.chunk', created: 0, model: 'bench' };
const event = (fields: object): string => `data: ${JSON.stringify({ ...head, ...fields })}\n\n`;
const delta = (content: object, finish_reason: string | null = null): string =>
  event({ choices: [{ index: 0, delta: content, finish_reason }] });
const ending = (reason: string): string =>
  `${delta({}, reason)}${event({ choices: [], usage: { prompt_tokens: 100, completion_tokens: 50, total_tokens: 150 } })}data: [DONE]\n\n`;

const textEvents = chunks.map((content) => delta({ role: 'assistant', content }));
const wholeText = textEvents.join('') + ending('stop');
const call = {
  index: 0,
  id: 'call_1',
  type: 'function',
  function: { name: 'write_file', arguments: '{"path":"a.txt","content":"hello"}' },
};
const wholeCall = delta({ role: 'assistant', tool_calls: [call] }) + ending('tool_calls');

async function answer(body: Buffer, response: ServerResponse): Promise<void> {
  const lastMessage = body.subarray(body.lastIndexOf('"role":')).toString();
  const paceMs = Number(/\[pace (\d+)\]/.exec(lastMessage)?.[1] ?? 0);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (lastMessage.includes('[tool]')) return void response.end(wholeCall);
  if (paceMs === 0) return void response.end(wholeText);
  for (const text of textEvents) {
    response.write(text);
    await setTimeout(paceMs);
  }
  response.end(ending('stop'));
}

createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  buffer(request)
    .then((body) => answer(body, response))
    .catch(() => response.destroy());
}).listen({ port: Number(process.argv[2]), host: '127.0.0.1', backlog: 4096 }, () =>
  console.log('listening'),
);
