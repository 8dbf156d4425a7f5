import Anthropic from '@anthropic-ai/sdk';
import type { Api, Json } from '@tenon/testing';
import OpenAI from 'openai';

export interface ClientOptions {
  maxRetries?: number;
  timeout?: number;
  headers?: Record<string, string>;
}

export function openAi({ url, key }: Api, { headers, maxRetries = 0, timeout }: ClientOptions = {}): OpenAI {
  const settings = { defaultHeaders: headers, maxRetries, timeout };
  return new OpenAI({ baseURL: `${url}/v1`, apiKey: key, organization: null, project: null, ...settings });
}

export function anthropic(
  { url, key }: Api,
  { headers, maxRetries = 0, timeout }: ClientOptions = {},
): Anthropic {
  return new Anthropic({
    baseURL: url,
    apiKey: key,
    authToken: null,
    defaultHeaders: headers,
    maxRetries,
    timeout,
  });
}

export const png =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

export const citySchema = {
  type: 'object',
  properties: { city: { type: 'string' } },
  required: ['city'],
  additionalProperties: false,
} as const;

export interface Ask {
  model?: string;
  system?: string;
  /** In the endpoint's own shape. */
  messages: Json[];
  /** Offers the tool `weather`. */
  tools?: boolean;
  /** Asks for JSON that fits `citySchema`. */
  json?: boolean;
  extra?: object;
  onText?: (text: string) => void;
  signal?: AbortSignal;
}

/** An answer, read the same way whichever endpoint gave it. */
export interface Heard {
  text: string;
  calls: { id: string; name: string; input: Json }[];
  stop: 'end' | 'tools' | 'length' | undefined;
  /** Input, with what was cached; cached input; output. */
  tokens: (number | null | undefined)[];
  /** What a client appends to its conversation. */
  echo: Json[];
  raw: Json;
}

/** One endpoint, as its vendor's SDK calls it: at once, or through the SDK's stream helper. */
export interface Door {
  name: string;
  streams: boolean;
  sdk: typeof OpenAI | typeof Anthropic;
  ask(api: Api, ask: Ask, options?: ClientOptions): Promise<Heard>;
  image(text: string, url: string): Json;
  results(results: { id: string; text: string }[]): Json[];
}

const ignore = (): void => {};
const stops: Record<string, Heard['stop']> = {
  stop: 'end',
  end_turn: 'end',
  tool_calls: 'tools',
  tool_use: 'tools',
  length: 'length',
  max_tokens: 'length',
};

const chat = (streams: boolean): Door => ({
  name: `chat completions${streams ? ', streamed' : ''}`,
  streams,
  sdk: OpenAI,
  image: (text, url) => ({
    role: 'user',
    content: [
      { type: 'text', text },
      { type: 'image_url', image_url: { url } },
    ],
  }),
  results: (results) => results.map(({ id, text }) => ({ role: 'tool', tool_call_id: id, content: text })),
  async ask(
    api,
    { model = 'main:big', system, messages, tools, json, extra, onText = ignore, signal },
    options,
  ) {
    const { completions } = openAi(api, options).chat;
    const body: Json = {
      model,
      messages: system ? [{ role: 'developer', content: system }, ...messages] : messages,
      ...(tools && { tools: [{ type: 'function', function: { name: 'weather', parameters: citySchema } }] }),
      ...(json && {
        response_format: { type: 'json_schema', json_schema: { name: 'city', schema: citySchema } },
      }),
      ...extra,
    };
    const raw: Json = await (streams
      ? completions
          .stream({ ...body, stream_options: { include_usage: true } }, { signal })
          .on('content', onText)
          .finalChatCompletion()
      : completions.create(body, { signal }));
    const [{ message, finish_reason }] = raw.choices;
    const { prompt_tokens, prompt_tokens_details, completion_tokens } = raw.usage;
    return {
      raw,
      text: message.content ?? '',
      calls: (message.tool_calls ?? []).map(({ id, function: call }: Json) => ({
        id,
        name: call.name,
        input: finish_reason === 'length' ? undefined : JSON.parse(call.arguments),
      })),
      stop: stops[finish_reason],
      tokens: [prompt_tokens, prompt_tokens_details.cached_tokens, completion_tokens],
      echo: [message],
    };
  },
});

const responses = (streams: boolean): Door => ({
  name: `responses${streams ? ', streamed' : ''}`,
  streams,
  sdk: OpenAI,
  image: (text, image_url) => ({
    role: 'user',
    content: [
      { type: 'input_text', text },
      { type: 'input_image', image_url, detail: 'auto' },
    ],
  }),
  results: (results) =>
    results.map(({ id, text }) => ({ type: 'function_call_output', call_id: id, output: text })),
  async ask(
    api,
    { model = 'main:big', system, messages, tools, json, extra, onText = ignore, signal },
    options,
  ) {
    const client = openAi(api, options).responses;
    const body: Json = {
      model,
      instructions: system,
      input: messages,
      ...(tools && { tools: [{ type: 'function', name: 'weather', parameters: citySchema, strict: false }] }),
      ...(json && { text: { format: { type: 'json_schema', name: 'city', schema: citySchema } } }),
      ...extra,
    };
    const raw: Json = await (streams
      ? client
          .stream(body, { signal })
          .on('response.output_text.delta', ({ delta }) => onText(delta))
          .finalResponse()
      : client.create(body, { signal }));
    const cutOff = raw.incomplete_details?.reason === 'max_output_tokens';
    const calls = raw.output
      .filter(({ type }: Json) => type === 'function_call')
      .map((call: Json) => ({
        id: call.call_id,
        name: call.name,
        input: cutOff ? undefined : JSON.parse(call.arguments),
      }));
    const { input_tokens, input_tokens_details, output_tokens } = raw.usage;
    return {
      raw,
      text: raw.output_text,
      calls,
      stop: cutOff ? 'length' : calls.length > 0 ? 'tools' : 'end',
      tokens: [input_tokens, input_tokens_details.cached_tokens, output_tokens],
      echo: raw.output,
    };
  },
});

const messagesDoor = (streams: boolean): Door => ({
  name: `messages${streams ? ', streamed' : ''}`,
  streams,
  sdk: Anthropic,
  image(text, url) {
    const [, media_type, data] = /^data:(.*);base64,(.*)/.exec(url) ?? [];
    const source = data ? { type: 'base64', media_type, data } : { type: 'url', url };
    return {
      role: 'user',
      content: [
        { type: 'text', text },
        { type: 'image', source },
      ],
    };
  },
  results: (results) => [
    {
      role: 'user',
      content: results.map(({ id, text }) => ({ type: 'tool_result', tool_use_id: id, content: text })),
    },
  ],
  async ask(
    api,
    { model = 'main:big', system, messages, tools, json, extra, onText = ignore, signal },
    options,
  ) {
    const client = anthropic(api, options).messages;
    const body: Json = {
      model,
      max_tokens: 4096,
      system,
      messages,
      ...(tools && { tools: [{ name: 'weather', input_schema: citySchema }] }),
      ...(json && { output_config: { format: { type: 'json_schema', schema: citySchema } } }),
      ...extra,
    };
    const raw: Json = await (streams
      ? client.stream(body, { signal }).on('text', onText).finalMessage()
      : client.create(body, { signal }));
    const ofType = (type: string): Json[] => raw.content.filter((block: Json) => block.type === type);
    const { input_tokens, cache_read_input_tokens: cached, output_tokens } = raw.usage;
    return {
      raw,
      text: ofType('text')
        .map(({ text }) => text)
        .join(''),
      calls: ofType('tool_use').map(({ id, name, input }) => ({ id, name, input })),
      stop: stops[raw.stop_reason],
      tokens: [input_tokens + cached, cached, output_tokens],
      echo: [{ role: 'assistant', content: raw.content }],
    };
  },
});

export const doors: Door[] = [chat, responses, messagesDoor].flatMap((door) => [door(false), door(true)]);

export function said(content: string): Json[] {
  return [{ role: 'user', content }];
}

export function failureOf(work: PromiseLike<unknown>): PromiseLike<Json> {
  return work.then(
    () => Promise.reject(new Error('The call succeeded.')),
    (error: unknown) => error,
  );
}
