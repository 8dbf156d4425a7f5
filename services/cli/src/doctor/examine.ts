import { TenonClient } from '@tenon/client';
import { getLiveness, getReadiness, messageOf, TenonError, whoAmI } from '@tenon/contracts';
import { chosenContext, connect } from '../client/connect.ts';
import { configFile } from '../client/contexts.ts';
import { Mistakes } from '../files/mistakes.ts';
import { type Finding, ok, problem, skipped } from './finding.ts';
import { checkMcpServers } from './mcp-servers.ts';
import { checkProviders } from './providers.ts';
import { checkSandbox } from './sandbox.ts';
import { checkServers } from './servers.ts';

const patience = (): AbortSignal => AbortSignal.timeout(15_000);

/** From the outside in. It stops where the rest could only fail for the same cause. */
export async function* examine(options: { agent: string; modelCalls: boolean }): AsyncGenerator<Finding> {
  let open: TenonClient;
  try {
    open = new TenonClient({ url: chosenContext().url, key: '' });
    await open.call(getLiveness, { signal: patience() });
  } catch (error) {
    return yield error instanceof Mistakes
      ? problem('contexts', error.message, `Mend that line of ${configFile()}.`)
      : problem(
          'gateway',
          messageOf(error),
          'Start Tenon with `npm start`, or check the address with `tenon context`.',
        );
  }
  const { url } = open.options;
  const unready = await open.call(getReadiness, { signal: patience() }).then(() => undefined, messageOf);
  yield unready
    ? problem(
        'gateway',
        `${url} is not ready. ${unready}`,
        'If it has just started, wait. Otherwise see the servers below.',
      )
    : ok('gateway', url);
  yield* await checkServers();

  const { key, login, admin_key } = chosenContext();
  if (!key && !login && admin_key)
    return yield skipped(
      'tenant',
      'There is only the platform admin’s key.',
      'Give a tenant’s key to check that tenant.',
    );
  let client: TenonClient;
  try {
    client = await connect();
    const { tenant, role } = await client.call(whoAmI);
    yield ok('credential', `${role} of the tenant ${tenant}`);
  } catch (error) {
    return yield problem(
      'credential',
      messageOf(error),
      'Run `tenon login`, or set TENON_KEY to a key of an active tenant.',
    );
  }

  const checks = {
    sandbox: checkSandbox(client, options.agent).then((finding) => [finding]),
    providers: checkProviders(client, options.modelCalls),
    'MCP servers': checkMcpServers(client),
  };
  const settled = Object.entries(checks).map(([subject, check]) =>
    check.catch((error: unknown) => [
      error instanceof TenonError && error.code === 'forbidden'
        ? skipped(subject, error.message)
        : problem(subject, messageOf(error), 'Mend the findings above, and run this again.'),
    ]),
  );
  for (const findings of settled) yield* await findings;
}
