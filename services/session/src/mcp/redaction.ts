import type { McpTarget } from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';

/** What Tenon itself must read. A database's password may well be a word of its server's tool names. */
const structural =
  /^\.(state|(failure|last_error)\.kind|catalogue\.(digest|transport|capabilities|tools\.name))$/;

/**
 * Redacts every string of what a server sent. Beside the tenant's secrets, that covers the access token, and
 * the credential of a header such as "Bearer …", which a server quotes without its scheme.
 */
export function redactAll<Value>(config: TenantConfig, { server, oauth }: McpTarget, value: Value): Value {
  const headers = 'headers' in server ? Object.values(server.headers) : [];
  const bare = headers
    .filter((text) => config.redact(text) !== text)
    .map((text) => text.trim().split(' ').at(-1));
  const tokens = [oauth?.token, ...bare].filter((token = '') => token.length >= 6) as string[];

  const visit = (node: unknown, path: string): unknown => {
    if (structural.test(path)) return node;
    if (typeof node === 'string')
      return tokens.reduce((text, token) => text.replaceAll(token, '[secret]'), config.redact(node));
    if (typeof node !== 'object' || node === null) return node;
    if (Array.isArray(node)) return node.map((item) => visit(item, path));
    return Object.fromEntries(
      Object.entries(node).map(([key, child]) => [key, visit(child, `${path}.${key}`)]),
    );
  };
  return visit(value, '') as Value;
}
