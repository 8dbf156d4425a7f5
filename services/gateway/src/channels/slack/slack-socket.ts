import { SocketModeClient } from '@slack/socket-mode';
import { type SlackSettings, TenonError } from '@tenon/contracts';
import { log } from '@tenon/runtime';
import type { Listener } from '../line.ts';
import type { Network } from '../network.ts';
import { clientOptions, silence, translateError } from './slack-api.ts';
import { toInbound } from './slack-events.ts';

/** One Socket Mode connection. Slack ends each after some hours, and the station then makes the next. */
export async function listenOnSocket(
  appToken: string,
  settings: SlackSettings,
  network: Network,
  { receive, onReady, signal }: Listener,
): Promise<void> {
  const client = new SocketModeClient({
    appToken,
    logger: silence,
    autoReconnectEnabled: false,
    dispatcher: network.dispatcher,
    clientOptions: clientOptions(settings, network),
  });
  const warn = (err: unknown): void => log.warn({ err }, 'left a frame from Slack unacknowledged');

  // The SDK leaves a frame that it cannot read as an unhandled rejection, which would end the process.
  const [read] = client.listeners('ws_message') as ((...frame: unknown[]) => Promise<void>)[];
  client
    .removeAllListeners('ws_message')
    .on('ws_message', (...frame: unknown[]) => void read?.(...frame).catch(warn));

  client.on('slack_event', ({ body, ack }: { body: unknown; ack: () => Promise<void> }) => {
    const event = toInbound(body);
    Promise.resolve(event && receive(event))
      .then(() => ack())
      .catch(warn);
  });
  let url: string | undefined;
  client.once('authenticated', (opened?: { url?: string }) => (url ??= opened?.url));
  const ended = new Promise((resolve) => client.once('disconnected', resolve));
  const leave = (): void => void client.disconnect();
  signal.addEventListener('abort', leave);
  try {
    await client.start().catch(async (error: unknown) => {
      if (url === undefined) translateError(error);
      await network.checkSocket(url);
      throw new TenonError('unavailable', 'Slack’s socket closed before it said hello.');
    });
    onReady();
    await ended;
  } finally {
    signal.removeEventListener('abort', leave);
    leave();
  }
}
