import type { SlashCommand } from '@tenon/contracts';
import type { Command } from './command.ts';
import { compact, newSession, rewind } from './conversation-commands.ts';
import { effort, fast, model, models } from './model-commands.ts';
import { installSkill, removeSkill, skills } from './skill-commands.ts';
import { cost, mcp, permissions, status } from './status-commands.ts';

const help: Command = {
  description: 'List the commands',
  async run() {
    const data = describeCommands();
    const lines = data.map(
      ({ name, usage, description }) => `/${name}${usage && ` ${usage}`}: ${description}`,
    );
    return { text: lines.join('\n'), data };
  },
};

/** In the order in which /help lists them. */
export const catalogue: ReadonlyMap<string, Command> = new Map(
  Object.entries({
    new: newSession,
    compact,
    rewind,
    model,
    models,
    fast,
    effort,
    status,
    cost,
    permissions,
    skills,
    'skill-install': installSkill,
    'skill-remove': removeSkill,
    mcp,
    help,
  }),
);

export function describeCommands(): SlashCommand[] {
  return [...catalogue].map(([name, { description, usage, choices = [] }]) => ({
    name,
    usage: usage ?? (choices.length > 0 ? `[${choices.join('|')}]` : ''),
    description,
    choices: [...choices],
  }));
}
