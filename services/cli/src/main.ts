import { Argument, Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' }; // oxlint-disable-line @nx/enforce-module-boundaries
import { serviceNames } from './launcher/services.ts';

// Each command loads its own code, so that a client command does not load the servers.
const program = new Command('tenon')
  .description('Runs AI agents for many tenants.')
  .version(manifest.version);

program
  .command('up')
  .description('start Tenon, with its own Postgres, Valkey and NATS unless their URLs are set')
  .option('--split', 'give each service a process of its own')
  .action(async (options: { split?: boolean }) => (await import('./launcher/up.ts')).up(options));

program
  .command('serve')
  .description('run one service')
  .addArgument(new Argument('<service>').choices(serviceNames))
  .action(async (name: (typeof serviceNames)[number]) => (await import('./launcher/serve.ts')).serve(name));

program
  .command('migrate')
  .description('bring the database up to date, as the role in TENON_DATABASE_OWNER_URL')
  .action(async () => {
    const applied = await (await import('./launcher/migrations.ts')).migrateDatabase(process.env);
    console.log(applied.length > 0 ? `Applied ${applied.join(', ')}.` : 'The database is up to date.');
  });

program
  .command('run')
  .description('stream one answer; text piped in is added to the message')
  .argument('[message...]')
  .option('--agent <name>', 'the agent to ask')
  .option('--model <model>', 'use this model instead of the agent’s')
  .option('--session <id>', 'continue a session')
  .option('--user <id>', 'act for this user')
  .option('--url <url>', 'the gateway (TENON_URL; by default the one of this TENON_HOME)')
  .action(async (words: string[], options: object) =>
    (await import('./client/run.ts')).run(words.join(' '), options),
  );

program
  .command('mcp')
  .description('serve the tenant’s agents and tools to an MCP client on stdio')
  .option('--agent <name>', 'the agent whose tools and permissions apply')
  .option('--server <name>', 'offer only this upstream server, under its own names')
  .option('--workspace <name>', 'the named workspace that file tools work in')
  .option('--session <id>', 'make every call in this session')
  .option('--user <id>', 'act for this user')
  .option('--url <url>', 'the gateway (TENON_URL; by default the one of this TENON_HOME)')
  .action(async (options: object) => (await import('./mcp/bridge.ts')).bridge(options));

// The channel to the parent only tells us of its end. It must not keep a finished command alive.
process.channel?.unref();

await program.parseAsync();
