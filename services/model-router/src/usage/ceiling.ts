import { type Passthrough, routerFields } from '@tenon/contracts';
import type { ChatRequest } from '../protocols/protocol.ts';
import { type Target, windowOf } from '../providers/catalogue.ts';
import type { Ceiling } from './pricing.ts';

/** What a chat template adds around the messages, and what a provider says to a model about using tools. */
const templateTokens = 128;
const toolPreambleTokens = 1024;
const defaultImageTokens = 5000;

/** A block of a message, in either protocol. */
interface Block {
  type?: string;
  content?: unknown;
  source?: { type?: string; data?: unknown };
  image_url?: { url?: unknown };
}

/** A few bytes can stand for any number of tokens in these. */
const attachment = /^(document|file|input_audio|audio_url|video|video_url|container_upload)$/;

/** No token is shorter than a byte, so the size of the body bounds the input whatever the tokenizer. */
export function ceilingOf(
  { spec }: Target,
  { body, outputCap, searches }: ChatRequest,
  json: string,
): Ceiling {
  let input = Buffer.byteLength(json) + templateTokens + (body.tools ? toolPreambleTokens : 0);
  const blocks = blocksIn(body.messages);
  for (const { source, image_url } of blocks.filter(({ type }) => type === 'image' || type === 'image_url')) {
    const data = source?.data ?? image_url?.url;
    input += (spec.image_tokens ?? defaultImageTokens) - (typeof data === 'string' ? data.length : 0);
  }
  const window = windowOf(spec);
  if (window) input = blocks.some(isAttachment) ? window : Math.min(input, window);
  // After each search the model reads everything again, with results of any length.
  if (window && searches > 0) input = window * (searches + 1);
  // Servers with this field count thinking apart from the output cap.
  const given = body.thinking_budget;
  const thinking = typeof given === 'object' ? 0 : Math.max(Number(given) || 0, 0);
  return { input, output: outputCap + Math.min(Math.ceil(thinking), 1_000_000), searches };
}

/** Why the cost of a request has no bound, if it has none. */
export function unpricedPart(
  { ref, spec }: Target,
  { body, searches, passed }: ChatRequest,
): string | undefined {
  if (!spec.pricing) return `${ref} has no pricing`;
  if (searches > 0 && (spec.pricing.search === undefined || !spec.context))
    return `the searches of ${ref} have no bound without its pricing.search and context`;
  if (!passed) return undefined;
  if (!spec.context && blocksIn(body.messages).some(isAttachment))
    return `an attachment has no bound without the context of ${ref}`;
  const extra = paidExtra(passed);
  return extra && `${extra} has no price`;
}

/** Fields that buy something beside tokens, or raise their price, each with the values that do not. */
const paidFields: Record<string, unknown[]> = {
  web_search_options: [],
  enable_search: [false],
  search_parameters: [],
  plugins: [],
  mcp_servers: [],
  container: [],
  context_management: [],
  audio: [],
  prediction: [],
  inference_geo: ['global'],
  service_tier: ['auto', 'default', 'flex', 'standard_only'],
  speed: ['standard'],
};

/** The tools that the client runs. */
const clientTool = /^(function|custom|(bash|text_editor|computer|memory)_\d+)$/;

/** What a client has asked for that the catalogue's prices do not cover. */
export function paidExtra({ fields = {}, verbatim }: Passthrough): string | undefined {
  const field = Object.entries(fields).find(([given, value]) => {
    // Some servers read a field's name in any case.
    const name = given.toLowerCase();
    return value != null && Object.hasOwn(paidFields, name) && !paidFields[name]?.includes(value);
  });
  if (field) return `the field ${field[0]}`;
  // A gateway may merge this over the request that it sends on.
  const override = Object.keys(fields.extra_body ?? {}).find((name) =>
    routerFields.includes(name.toLowerCase()),
  );
  if (override) return `the field extra_body.${override}`;
  const tool = (verbatim?.tools as (Block | null)[] | undefined)?.find(
    (given) => !clientTool.test(given?.type ?? 'custom'),
  );
  if (tool) return `the provider's tool ${tool.type}`;
  const marked = [fields, ...blocksIn([verbatim?.tools, verbatim?.system, verbatim?.messages].flat())];
  const longCache = marked.some(
    (block) => (block as { cache_control?: { ttl?: string } }).cache_control?.ttl === '1h',
  );
  return longCache ? 'a cache of one hour' : undefined;
}

function isAttachment({ type, source }: Block): boolean {
  return typeof type === 'string' && attachment.test(type) && source?.type !== 'text';
}

/** Messages, their blocks, and the blocks inside those. A tool's input is not entered: it is only text. */
function blocksIn(list: unknown): Block[] {
  if (!Array.isArray(list)) return [];
  return list.flatMap((block: Block | null) =>
    block && typeof block === 'object' ? [block, ...blocksIn(block.content)] : [],
  );
}
