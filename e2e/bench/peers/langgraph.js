// LangGraph JS with its Postgres checkpointer, behind the least HTTP that can stream a turn.
import { mkdir, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { tool } from '@langchain/core/tools';
import { END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { z } from 'zod';

const [port, databaseUrl, providerUrl, files] = process.argv.slice(2);

const writeFileTool = tool(
  async ({ path, content }, { configurable }) => {
    const folder = join(files, configurable.thread_id);
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, path), content);
    return `Wrote ${content.length} bytes to ${path}.`;
  },
  {
    name: 'write_file',
    description: 'Write a file.',
    schema: z.object({ path: z.string(), content: z.string() }),
  },
);
const model = new ChatOpenAI({
  model: 'bench',
  apiKey: 'bench',
  configuration: { baseURL: providerUrl },
}).bindTools([writeFileTool]);

const checkpointer = PostgresSaver.fromConnString(databaseUrl);
await checkpointer.setup();
const graph = new StateGraph(MessagesAnnotation)
  .addNode('agent', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addNode('tools', new ToolNode([writeFileTool]))
  .addEdge(START, 'agent')
  .addConditionalEdges('agent', toolsCondition, ['tools', END])
  .addEdge('tools', 'agent')
  .compile({ checkpointer });

async function handle(request, response) {
  const { thread_id, input, seed } = await json(request);
  const configurable = { thread_id };
  if (seed) {
    await graph.updateState({ configurable }, { messages: seed }, 'agent');
    return response.end('{}');
  }
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const stream = await graph.stream(
    { messages: [{ role: 'user', content: input }] },
    { configurable, streamMode: 'messages' },
  );
  for await (const [message] of stream) {
    if (message.type !== 'ai' || !message.content) continue;
    response.write(`event: message.delta\ndata: ${JSON.stringify({ data: { text: message.content } })}\n\n`);
  }
  return response.end('event: run.completed\ndata: {}\n\n');
}

createServer((request, response) =>
  handle(request, response).catch((error) => response.destroy(error)),
).listen(Number(port), '127.0.0.1', () => console.log('listening'));
