import { z } from 'zod';
import { allow, type Caller } from '../caller.ts';
import { documentApi } from '../documents.ts';
import { HostPattern, HttpUrl } from '../hosts.ts';
import { ByName, Timestamp } from '../ids.ts';
import { type OutputOf, procedure } from '../procedure.ts';
import { route } from '../route.ts';
import { SecretText } from '../secrets.ts';
import { McpTransport } from './proxy.ts';

const Template = z.string().max(65_536).describe('May hold ${secret:NAME} and ${user}.');

const UrlTemplate = Template.refine(
  (url) => url.startsWith('${secret:') || HttpUrl.safeParse(url.replaceAll(/\$\{[^}]*\}/g, '1')).success,
  'Expected an http:// or https:// URL without credentials',
);

const OAuthSpec = z.strictObject({
  client_id: z.string().min(1).max(2048).optional().describe('Without one, Tenon registers itself.'),
  client_secret: SecretText.optional(),
  client_metadata_url: HttpUrl.optional().describe('A client ID metadata document that you publish.'),
  scope: z.string().max(2048).optional(),
  redirect_uri: HttpUrl.optional().describe('A page of your own, which then completes the authorization.'),
});

const fields = z.strictObject({
  description: z.string().max(2000).optional(),
  type: z
    .enum([...McpTransport.options, 'streamable-http'])
    .optional()
    .describe('Inferred from command or url when not given.'),
  preset: z.enum(['browser']).optional().describe('Configures chrome-devtools-mcp.'),
  command: z.string().min(1).max(4096).optional(),
  args: z.array(Template).max(200).optional(),
  env: z.record(z.string().regex(/^[A-Za-z_]\w{0,199}$/), Template).optional(),
  hosts: z.array(HostPattern).max(200).optional().describe('All that the command may reach.'),
  url: UrlTemplate.optional(),
  headers: z.record(z.string().regex(/^[\w-]{1,200}$/), Template).optional(),
  oauth: OAuthSpec.optional().describe('Each user signs in to the server with an account of their own.'),
  enabled: z.boolean().default(true),
  trusted: z.boolean().default(false).describe('Believe the server when it marks a tool as read-only.'),
  per_user: z.boolean().default(false).describe('Give each user a process or connection of their own.'),
  timeout_ms: z
    .int()
    .min(100)
    .max(3_600_000)
    .default(120_000)
    .describe('How long a call may go without an answer or progress.'),
});

export const McpServerSpec = fields.superRefine((spec, context) => {
  const refuse = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  const isLocal = spec.command !== undefined || spec.preset !== undefined;
  if (!isLocal && spec.url === undefined) return refuse('url', 'Give a url, or a command to run');

  const kind = isLocal ? 'a command' : 'a url';
  const foreign = isLocal ? (['url', 'headers', 'oauth'] as const) : (['args', 'env', 'hosts'] as const);
  for (const field of foreign)
    if (Object.keys(spec[field] ?? {}).length > 0) refuse(field, `Does not go with ${kind}`);
  if (spec.type && isLocal !== (spec.type === 'stdio'))
    refuse('type', `"${spec.type}" does not go with ${kind}`);
  if (spec.oauth?.client_secret && !spec.oauth.client_id)
    refuse('oauth', 'A client_secret needs its client_id');
});
export type McpServerSpec = z.infer<typeof McpServerSpec>;

export const mcpServers = documentApi({
  kind: 'mcp-servers',
  noun: 'mcp server',
  service: 'session',
  schema: McpServerSpec,
  secretFields: ['url', 'args.*', 'env.*', 'headers.*', 'oauth.client_secret'],
  readers: allow.admins,
});

const Quarantined = z
  .array(z.object({ name: z.string(), reason: z.string() }))
  .describe('Tools that the server lists but that no model is offered.');

export const McpStatus = z
  .object({
    state: z.enum(['connected', 'connecting', 'failed', 'needs_authorization', 'disabled']),
    transport: McpTransport.nullable(),
    protocol_version: z.string().nullable(),
    tools: z.int(),
    quarantined: Quarantined,
    last_error: z
      .object({
        message: z.string(),
        stderr: z.string().optional().describe('For admins only.'),
        at: Timestamp,
      })
      .nullable(),
  })
  .meta({ id: 'McpStatus' });
export type McpStatus = z.infer<typeof McpStatus>;

const server = { service: 'session', roles: allow.users, params: ByName } as const;

export const listMcpTools = route({
  ...server,
  name: 'listMcpTools',
  method: 'GET',
  path: '/v1/mcp-servers/{name}/tools',
  summary: 'List a server’s tools, connecting if need be',
  response: z.object({
    data: z.array(
      z.object({
        name: z.string(),
        qualified_name: z.string().describe('For an agent’s tools and for permission rules.'),
        alias: z.string().describe('What a model is shown.'),
        description: z.string(),
        input_schema: z.record(z.string(), z.unknown()),
        read_only: z.boolean(),
      }),
    ),
    quarantined: Quarantined,
    next_cursor: z.null(),
  }),
});

export const getMcpStatus = route({
  ...server,
  name: 'getMcpStatus',
  method: 'GET',
  path: '/v1/mcp-servers/{name}/status',
  summary: 'See how the caller’s connection to a server stands',
  response: McpStatus,
});

export const reconnectMcpServer = route({
  ...server,
  roles: allow.admins,
  name: 'reconnectMcpServer',
  method: 'POST',
  path: '/v1/mcp-servers/{name}/reconnect',
  summary: 'Close every connection to a server, and connect again',
  response: McpStatus,
});

const authorization = { ...server, path: '/v1/mcp-servers/{name}/authorization' } as const;

export const startMcpAuthorization = route({
  ...authorization,
  name: 'startMcpAuthorization',
  method: 'POST',
  summary: 'Get the address at which the caller signs in to a server',
  response: z.object({ authorization_url: z.string(), expires_at: Timestamp }),
});

/** The gateway adds the address of its callback, which only it knows. */
export const beginMcpAuthorization = procedure<
  { caller: Caller; server: string; callback: string },
  OutputOf<typeof startMcpAuthorization>
>('session', 'beginMcpAuthorization');

const Code = z.string().min(1).max(8192);

export const completeMcpAuthorization = route({
  ...authorization,
  name: 'completeMcpAuthorization',
  method: 'PUT',
  summary: 'Hand over what came to the server’s own oauth.redirect_uri',
  body: z.strictObject({ code: Code, state: Code, iss: Code.optional() }),
});

export const deleteMcpAuthorization = route({
  ...authorization,
  name: 'deleteMcpAuthorization',
  method: 'DELETE',
  summary: 'Forget the caller’s tokens for a server',
});

export const mcpCallback = route({
  service: 'session',
  name: 'mcpCallback',
  method: 'GET',
  path: '/mcp/callback',
  summary: 'Where an authorization server sends the user back to',
  roles: 'anyone',
  query: z.object({ state: Code, code: Code.optional(), iss: Code.optional(), error: Code.optional() }),
  produces: ['text/plain'],
});
