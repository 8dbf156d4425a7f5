import { z } from 'zod';

/**
 * What repeating a call would do. After a crash, a `read` or `idempotent` call is made again;
 * an `effect` never is.
 */
export type ToolEffect = 'read' | 'idempotent' | 'effect';

export interface ToolSpec<Input = unknown> {
  description: string;
  effect: ToolEffect;
  input: z.ZodType<Input>;
}

const Path = z.string().min(1).max(4096).describe('Relative to the workspace.');

/** The tools that the tool-executor runs in a workspace. */
export const workspaceTools = {
  read_file: {
    description: 'Read a text file of the workspace, or look at an image. Long files come in pages of lines.',
    effect: 'read',
    input: z.object({
      path: Path,
      offset: z.int().min(1).default(1).describe('The first line to read, counted from 1.'),
      limit: z.int().min(1).default(2000).describe('How many lines to read.'),
    }),
  },
  write_file: {
    description: 'Create or replace a file of the workspace, with any folders that it needs.',
    effect: 'idempotent',
    input: z.object({ path: Path, content: z.string() }),
  },
  edit_file: {
    description: 'Replace text in a file. The old text must occur exactly once, unless replace_all is set.',
    effect: 'effect',
    input: z.object({
      path: Path,
      old_text: z.string().min(1),
      new_text: z.string(),
      replace_all: z.boolean().default(false),
    }),
  },
  list_files: {
    description: 'List a folder of the workspace. The names of folders end with a slash.',
    effect: 'read',
    input: z.object({ path: Path.default('.'), recursive: z.boolean().default(false) }),
  },
  search_files: {
    description: 'Find the lines of the workspace’s text files that match a regular expression (RE2 syntax).',
    effect: 'read',
    input: z.object({
      pattern: z.string().min(1).max(1000),
      path: Path.default('.'),
      glob: z.string().max(200).optional().describe('Only files whose path matches, such as *.ts'),
      ignore_case: z.boolean().default(false),
    }),
  },
  exec: {
    description:
      'Run a bash command in the workspace, in a sandbox. It has no stdin, and no network but the hosts that the agent is granted. Whatever it leaves running is ended, so use background for a server or a long job.',
    effect: 'effect',
    input: z.object({
      command: z.string().min(1).max(100_000),
      timeout_ms: z
        .int()
        .min(1)
        .max(86_400_000)
        .optional()
        .describe('By default 30 seconds, or a day in the background.'),
      background: z.boolean().default(false).describe('Answer at once, with an id for read_background.'),
    }),
  },
  read_background: {
    description: 'Read the output and state of a background command. Without an id, list them.',
    effect: 'read',
    input: z.object({
      id: z.string().max(100).optional(),
      offset: z.int().min(0).default(0).describe('How many characters have been read already.'),
      wait_ms: z.int().min(0).max(120_000).default(0).describe('How long to wait for new output or the end.'),
    }),
  },
  stop_background: {
    description: 'Stop a background command and all that it started.',
    effect: 'idempotent',
    input: z.object({ id: z.string().max(100) }),
  },
} as const satisfies Record<string, ToolSpec>;

export type WorkspaceToolName = keyof typeof workspaceTools;
export type WorkspaceToolInput<Name extends WorkspaceToolName> = z.output<
  (typeof workspaceTools)[Name]['input']
>;

/** Whether text fits a pattern in which `*` stands for any text. Linear, unlike a regular expression. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return pattern === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, position);
    if (found === -1) return false;
    position = found + piece.length;
  }
  return text.endsWith(last) && text.length - last.length >= position;
}
