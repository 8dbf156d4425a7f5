import { mcpToolName } from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';

function safe(text: string): string {
  return text.replaceAll(/[^\w-]+/g, '_');
}

function aliasPrefix(server: string): string {
  return mcpToolName(safe(server).slice(0, 24), '');
}

/** The name that a model is shown. One that providers would refuse is altered, and a hash keeps it apart. */
export function aliasOf(server: string, tool: string): string {
  const name = mcpToolName(server, tool);
  if (/^[\w-]{1,64}$/.test(name)) return name;
  return `${(aliasPrefix(server) + safe(tool)).slice(0, 55)}_${sha256(name).slice(0, 8)}`;
}

/** Whether a name or an alias could be that of one of the server's tools. */
export function couldBeOf(server: string, name: string): boolean {
  return name.startsWith(mcpToolName(server, '')) || name.startsWith(aliasPrefix(server));
}

/** Whether an agent's list could name any of the server's tools. If not, the server is left alone. */
export function couldGive(patterns: readonly string[], server: string): boolean {
  const prefix = mcpToolName(server, '');
  return patterns.some((pattern) => {
    const [head = ''] = pattern.split('*');
    return head.startsWith(prefix) || (head !== pattern && prefix.startsWith(head));
  });
}
