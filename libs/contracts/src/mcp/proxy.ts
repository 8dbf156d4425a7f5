import { z } from 'zod';
import { Timestamp } from '../ids.ts';
import { tenantProcedure } from '../procedure.ts';

export const McpTransport = z.enum(['stdio', 'http', 'sse']);
export type McpTransport = z.infer<typeof McpTransport>;

export interface McpCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
  hosts: string[];
  /** It starts Chromium, which needs more room and must be told of the sandbox's proxy. */
  browser: boolean;
}

export interface McpRemote {
  url: string;
  /** Null leaves the choice to the proxy. */
  type: 'http' | 'sse' | null;
  headers: Record<string, string>;
}

/** A link joins one owner to one server of a tenant. Its random id names its connection and its folder. */
export interface McpLinkRef {
  tenant: string;
  link: string;
}

/** All that the proxy knows of a server, with secrets and the user filled in. */
export interface McpTarget extends McpLinkRef {
  server: McpCommand | McpRemote;
  egress_allow: string[];
  timeout_ms: number;
  /** A new `grant` makes a new connection. A refreshed token does not. */
  oauth?: { grant: string; token: string };
}

const JsonObject = z.record(z.string(), z.unknown());

export const McpChallenge = z.object({
  scope: z.string().optional(),
  resource_metadata: z.string().optional(),
});
export type McpChallenge = z.infer<typeof McpChallenge>;

export const McpFailure = z.object({
  /** Only after `interrupted` may a call have had effects that nobody reported. */
  kind: z.enum(['unreachable', 'unauthorized', 'forbidden', 'rejected', 'interrupted']),
  message: z.string(),
  at: Timestamp,
  stderr: z.string().optional(),
  challenge: McpChallenge.optional(),
});
export type McpFailure = z.infer<typeof McpFailure>;

export const McpTool = z.object({
  name: z.string(),
  description: z.string(),
  input_schema: JsonObject,
  /** The schema in a form that every provider takes. */
  parameters: JsonObject,
  read_only_hint: z.boolean(),
});
export type McpTool = z.infer<typeof McpTool>;

export const McpCatalogue = z.object({
  digest: z.string(),
  transport: McpTransport,
  protocol_version: z.string().nullable(),
  instructions: z.string(),
  capabilities: z.array(z.string()),
  tools: z.array(McpTool),
  quarantined: z.array(z.object({ name: z.string(), reason: z.string() })),
});
export type McpCatalogue = z.infer<typeof McpCatalogue>;

export const McpListing = z.object({
  state: z.enum(['connected', 'connecting', 'failed']),
  /** The last good one. Left out if the caller has it already. */
  catalogue: McpCatalogue.optional(),
  last_error: McpFailure.optional(),
});
export type McpListing = z.infer<typeof McpListing>;

export interface McpListRequest {
  target: McpTarget;
  known_digest?: string;
  /** Waits only until an attempt is this old, and makes none soon after a failure. Otherwise waits it out. */
  patience_ms?: number;
}

export interface McpRequest {
  method:
    | 'tools/call'
    | 'resources/list'
    | 'resources/templates/list'
    | 'resources/read'
    | 'prompts/list'
    | 'prompts/get'
    | 'completion/complete';
  params: Record<string, unknown>;
}

export const McpOutcome = z.union([z.object({ result: JsonObject }), z.object({ failure: McpFailure })]);
export type McpOutcome = z.infer<typeof McpOutcome>;

const progress = { output: McpOutcome, chunk: z.string() };

/** Any one proxy of the plane answers with its address, which lasts as long as its process. */
export const findMcpProxy = tenantProcedure<null, string>('mcp-proxy', 'findMcpProxy', {
  output: z.string().regex(/^\w{1,64}$/),
});

export const listMcpServer = tenantProcedure<McpListRequest, McpListing>('mcp-proxy', 'listMcpServer', {
  output: McpListing,
});

/** With a `call_id`, the request outlives its caller, and its outcome is kept for `recoverMcpCall`. */
export const callMcpServer = tenantProcedure<
  McpRequest & { target: McpTarget; call_id?: string },
  McpOutcome,
  string
>('mcp-proxy', 'callMcpServer', progress);

/** Asks what became of a call, and never sends it. An id not seen is closed to a late dispatch. */
export const recoverMcpCall = tenantProcedure<{ tenant: string; call_id: string }, McpOutcome, string>(
  'mcp-proxy',
  'recoverMcpCall',
  progress,
);

export const closeMcpLink = tenantProcedure<McpLinkRef & { erase: boolean }, null>(
  'mcp-proxy',
  'closeMcpLink',
  { output: z.null() },
);
