import { z } from 'zod';
import { type Draft, type Origin, toName } from './draft.ts';

const Texts = z.record(z.string(), z.coerce.string());

/** The fields that every client's entries have in common. */
export const McpEntry = z.object({
  type: z.string().optional(),
  transport: z.string().optional(),
  command: z.string().optional(),
  args: z.array(z.coerce.string()).optional(),
  env: Texts.optional(),
  url: z.string().optional(),
  headers: Texts.optional(),
  enabled: z.boolean().optional(),
  disabled: z.boolean().optional(),
});
export type McpEntry = z.infer<typeof McpEntry> & { timeout_ms?: number };

export const McpEntries = z.record(z.string(), McpEntry).optional();

/** Thrown by an `Expand` for a reference that leads nowhere. */
export class Unresolved extends Error {}

/** Turns a client's own references into Tenon's. */
export type Expand = (text: string) => string;

const secretName = /key|token|secret|passw|auth|credential|cookie|(^|_)pat$/i;
const holdsSecret =
  /:\/\/[^/\s]*:[^/\s]*@|(key|token|secret|password|authorization)[=:]|bearer\s|\b(sk|gh[pousr]|github_pat|glpat|xox[a-z])[-_][\w-]{8}/i;

/** A key is told by its name or its look. */
function hideKey(draft: Draft, secret: string, text: string, named: string): string {
  const isKey =
    text !== '' && !text.includes('${secret:') && (secretName.test(named) || holdsSecret.test(text));
  return isKey ? draft.secret(secret, text) : text;
}

export function hideKeys(
  draft: Draft,
  owner: string,
  texts: Record<string, string>,
  expand: Expand = (text) => text,
): object {
  return Object.fromEntries(
    Object.entries(texts).map(([key, text]) => [key, hideKey(draft, `${owner}-${key}`, expand(text), key)]),
  );
}

export function addMcpServer(
  draft: Draft,
  name: string,
  entry: McpEntry,
  origin: Origin,
  expand: Expand,
): void {
  const { command, args, env, url, headers, timeout_ms } = entry;
  const convert = (label: string, text: string, named: string = label): string =>
    hideKey(draft, `${name}-${label}`, expand(text), named);
  const convertAll = (texts: Record<string, string> = {}): object | undefined =>
    Object.keys(texts).length > 0 ? hideKeys(draft, name, texts, expand) : undefined;
  const flagBefore = (index: number): string => /^--?[\w-]+$/.exec(args?.[index - 1] ?? '')?.[0] ?? '';

  try {
    const reached = command
      ? {
          command: expand(command),
          args: args?.map((text, index) =>
            convert(`arg${index}`, text, text.startsWith('-') ? '' : flagBefore(index)),
          ),
          env: convertAll(env),
        }
      : {
          type: entry.type ?? entry.transport,
          url: url && convert('url', url),
          headers: convertAll(headers),
        };
    const enabled = entry.enabled === false || entry.disabled ? false : undefined;
    if (!draft.add('mcp-server', toName(name), { ...reached, enabled, timeout_ms }, origin) || !command)
      return;
    draft.findings.toDo.add(
      `The MCP server "${toName(name)}" will run in the sandbox, without your files or a network: list what it must reach under hosts, and have ${command} installed where tools run.`,
    );
  } catch (error) {
    if (!(error instanceof Unresolved)) throw error;
    draft.findings.leaveOut(origin, error.message);
  }
}

/** `${NAME}`, `${NAME:-default}` and `${env:NAME}`, from `given` or else from the environment. */
export function variablesOf(draft: Draft, given: Record<string, string> = {}): Expand {
  return (text) =>
    text.replaceAll(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, otherwise?: string) => {
      if (name === 'workspaceFolder' || name === 'CLAUDE_PROJECT_DIR') return '.';
      const value = given[name]?.includes('${') ? undefined : given[name];
      if (value !== undefined) return secretName.test(name) && value ? draft.secret(name, value) : value;
      return otherwise !== undefined && !secretName.test(name) ? otherwise : draft.variable(name);
    });
}
