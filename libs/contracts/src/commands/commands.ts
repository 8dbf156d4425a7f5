import { z } from 'zod';
import { allow } from '../caller.ts';
import { ById } from '../ids.ts';
import { route } from '../route.ts';
import { Session } from '../sessions.ts';

export const SlashCommand = z
  .object({
    name: z.string().describe('Without the slash.'),
    usage: z.string().describe('Its arguments, with the optional ones in brackets.'),
    description: z.string(),
    choices: z.array(z.string()).describe('The words that it takes, if they are fixed.'),
  })
  .meta({ id: 'SlashCommand' });
export type SlashCommand = z.infer<typeof SlashCommand>;

export const CommandResult = z
  .object({
    command: z.string(),
    text: z.string().describe('For the person: plain lines, not Markdown.'),
    session: Session.describe('The session to go on in, as it is now. After /new it is another one.'),
    data: z.unknown().optional().describe('What the text tells, for a program.'),
  })
  .meta({ id: 'CommandResult' });
export type CommandResult = z.infer<typeof CommandResult>;

/** Undefined for text that is a message, such as one that starts with the path /etc/hosts. */
export function parseCommand(text: string): { name: string; argument: string } | undefined {
  const [, name, argument = ''] = /^\/([a-z][a-z-]*)(?:\s+(.*))?$/is.exec(text.trim()) ?? [];
  return name === undefined ? undefined : { name: name.toLowerCase(), argument };
}

/** Closed to user tokens: a visitor to a web page must not choose a model or install a skill. */
const commands = { service: 'gateway', roles: allow.users } as const;

export const runCommand = route({
  ...commands,
  name: 'runCommand',
  method: 'POST',
  path: '/v1/sessions/{id}/commands',
  summary: 'Run a slash command',
  params: ById,
  body: z.strictObject({ command: z.string().max(8192).describe('As typed, such as "/model main:big".') }),
  response: CommandResult,
});

export const listCommands = route({
  ...commands,
  name: 'listCommands',
  method: 'GET',
  path: '/v1/commands',
  summary: 'List the slash commands',
  response: z.object({ data: z.array(SlashCommand), next_cursor: z.null() }),
});
