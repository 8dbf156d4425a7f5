import { CommanderError } from 'commander';
import { commands } from './commands/index.ts';
import { exitCode, exitCodeOf } from './exit-codes.ts';
import { globalOptions, loadCommand, program } from './program.ts';

for (const [name, [summary]] of Object.entries(commands)) program.command(name).description(summary);

// Only the command that was asked for is loaded, so that a client starts fast and without the servers' code.
program.hook('preSubcommand', (_, command) => loadCommand(command));

// The channel to the parent only tells us of its end. It must not keep a finished command alive.
process.channel?.unref();

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

/** A host starts its agent as `tenon --sdk-url URL`, with no command. */
function withImpliedCommand(args: string[]): string[] {
  const has = (option: string): boolean => args.some((arg) => arg.split('=')[0] === option);
  const implied = has('--sdk-url') ? 'run' : has('--telemetry-url') && 'chat';
  return implied && program.parseOptions(args).operands.length === 0 ? [implied, ...args] : args;
}

try {
  await program.parseAsync(withImpliedCommand(process.argv.slice(2)), { from: 'user' });
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode && exitCode.usage);
  const { TenonError } = await import('@tenon/contracts');
  if (!(error instanceof TenonError)) throw error;
  const { printable } = await import('./client/printable.ts');
  console.error(printable(globalOptions().json ? JSON.stringify({ error }) : `tenon: ${error.message}`));
  process.exit(exitCodeOf(error.code));
}
