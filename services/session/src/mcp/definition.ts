import {
  describeOwner,
  type Document,
  type DocumentKind,
  HttpUrl,
  type McpCommand,
  type McpRemote,
  mcpServers,
  type McpServerSpec,
  type Owner,
  TenonError,
} from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import { withBrowserPreset } from './browser-preset.ts';

export type McpServer = Document<McpServerSpec>;

/** A server as one owner reaches it. */
export interface Definition {
  /** With its secrets filled in. */
  spec: McpServer;
  /** Whose link it is: the tenant's, unless the server is personal. */
  owner: Owner;
  server: McpCommand | McpRemote;
}

const userMark = '${user}';

export function define(config: TenantConfig, stored: McpServer, owner: Owner): Definition {
  const spec = config.reveal(mcpServers, stored);
  const { user } = describeOwner(owner);
  const refuse = (reason: string): never => {
    throw new TenonError('invalid_request', `The MCP server "${spec.name}" ${reason}`);
  };
  let isPersonal = spec.per_user || spec.oauth !== undefined || spec.preset === 'browser';

  // The user goes in after the secrets, so that no id can name one.
  const fill = (text: string, encode: (id: string) => string = String): string => {
    if (!text.includes(userMark)) return text;
    isPersonal = true;
    if (user === null)
      return refuse(`has ${userMark} in its definition, so it serves only a user. Send X-Tenon-User.`);
    if (/^-|[/\\]|^\.\.?$/.test(encode(user)))
      refuse('cannot take a user id that reads as a path or an option.');
    return text.replaceAll(userMark, () => encode(user));
  };
  const fillAll = (
    texts: Record<string, string> = {},
    encode?: (id: string) => string,
  ): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, fill(text, encode)]));

  const local = (): McpCommand => {
    const given = {
      command: spec.command,
      args: (spec.args ?? []).map((arg) => fill(arg)),
      env: fillAll(spec.env),
    };
    const { command = '', args, env } = spec.preset ? withBrowserPreset(given) : given;
    return { command, args, env, hosts: spec.hosts ?? [], browser: spec.preset === 'browser' };
  };
  const remote = (template: string): McpRemote => {
    const url = fill(template, encodeURIComponent).trim();
    if (!HttpUrl.safeParse(url).success)
      refuse('has a url that is not an http:// or https:// URL once filled in.');
    const headers = fillAll(spec.headers, (id) => id.replaceAll(/[^!-~]|[%/\\",;]/gu, encodeURIComponent));
    const odd = Object.keys(headers).find((name) => /[^\t -~]/.test(headers[name]?.trim() ?? ''));
    if (odd) refuse(`has a line break or a character beyond ASCII in its header ${odd}.`);
    return { url, headers, type: spec.type === 'sse' ? 'sse' : spec.type ? 'http' : null };
  };

  const server = spec.url === undefined ? local() : remote(spec.url);
  return { spec, server, owner: isPersonal ? owner : 'tenant' };
}

const secretName = /auth|token|key|secret|pass|pwd|credential|cookie|signature|dsn|(^|[_-])pat$/i;
/** A URL with a password, or a long run of letters and digits. */
const secretValue = /:\/\/[^/\s]*:[^/\s]*@|(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{24}/;

/**
 * The kind to store a server as. Only literals that look like credentials become secrets: a secret is redacted
 * from all of the tenant's tool results, which would mangle them for a value such as "production".
 */
export function storedAs(spec: McpServerSpec): DocumentKind<McpServerSpec> {
  const hasReference = (text: string): boolean => text.includes('${secret:');
  const named = (['env', 'headers'] as const).flatMap((field) =>
    Object.entries(spec[field] ?? {})
      .filter(([, text]) => text !== userMark)
      .filter(
        ([name, text]) =>
          hasReference(text) || secretName.test(name) || secretValue.test(text.slice(0, 2000)),
      )
      .map(([name]) => `${field}.${name}`),
  );
  const args = (spec.args ?? []).flatMap((text, index) => (hasReference(text) ? [`args.${index}`] : []));
  const url = hasReference(spec.url ?? '') ? ['url'] : [];
  return { ...mcpServers, secretFields: [...named, ...args, ...url, 'oauth.client_secret'] };
}
