import { TenonError } from '@tenon/contracts';
import { connect } from '../client/connect.ts';
import { openSession } from '../client/open-session.ts';
import { readMessage, type RunOptions } from '../client/run.ts';
import { exitCode, exitCodeOf } from '../exit-codes.ts';
import { Bridge } from './bridge.ts';
import type { Send } from './frames.ts';
import { socketHost, stdioHost } from './hosts.ts';
import { Telemetry } from './telemetry.ts';

export interface StreamOptions extends RunOptions {
  inputFormat?: string;
  includePartialMessages?: boolean;
  permissionMode?: string;
  sdkUrl?: string;
  sdkTelemetry?: boolean;
}

/** `tenon run` in the stream-json protocol: on stdio, or on a WebSocket that it dials. */
export async function drive(message: string, options: StreamOptions, taps: Send[]): Promise<void> {
  const { sdkUrl, permissionMode } = options;
  const isDriven = sdkUrl !== undefined || options.inputFormat === 'stream-json';
  if (isDriven && (message || options.file))
    throw new TenonError('invalid_request', 'The host sends the messages, so give no message or file here.');
  const input = isDriven ? undefined : await readMessage(message, options);
  const client = await connect();
  const { id } = await openSession(client, options);

  const host = sdkUrl === undefined ? stdioHost(isDriven) : await socketHost(sdkUrl);
  const telemetry = new Telemetry(options.sdkTelemetry ? [...taps, host.send] : taps);
  const partial = sdkUrl !== undefined || options.includePartialMessages === true;
  const bridge = new Bridge(client, id, host, telemetry, partial);
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => void bridge.stop().then(() => process.exit(exitCode.interrupted)));
  if (permissionMode) await bridge.permissions.setMode(id, permissionMode);
  if (sdkUrl !== undefined) await bridge.announce();
  if (input) bridge.ask(input);
  await bridge.serve();

  const { status = 'completed', error } = bridge.outcome ?? {};
  if (input && status !== 'completed') process.exitCode = exitCodeOf(error?.code ?? 'cancelled');
}
