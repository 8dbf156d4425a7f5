import { type Command, Option } from 'commander';
import type { ChatOptions } from '../chat/chat.tsx';
import { languages } from '../chat/words.ts';
import { tapOption } from '../stream-json/telemetry.ts';

export function define(command: Command): void {
  command
    .option('--agent <name>', 'the agent to talk to')
    .option('--model <model>', 'use this model instead of the agent’s')
    .option('-r, --resume [session]', 'go on with a session; without an id, with the latest')
    .addOption(
      new Option('--lang <language>', 'of the interface; by default that of the locale').choices(languages),
    )
    .addOption(tapOption)
    .action(async (options: ChatOptions) => {
      // React reads this as it loads. Its development build is slower, and keeps a record of every render.
      process.env.NODE_ENV = 'production';
      await (await import('../chat/chat.tsx')).chat(options);
    });
}
