import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { type DingTalkSettings, TenonError } from '@tenon/contracts';
import { log, version } from '@tenon/runtime';
import { DWClient, type DWClientDownStream, TOPIC_CARD, TOPIC_ROBOT } from 'dingtalk-stream';
import { ping, WebSocket } from 'undici';
import type { Inbound, Listener } from '../line.ts';
import type { Network } from '../network.ts';
import type { DingTalkApi } from './dingtalk-api.ts';
import { toMessage, toPress } from './dingtalk-events.ts';

const heartbeatMs = 8000;
const pongs = 'undici:websocket:pong';

/**
 * One connection in Stream mode. The SDK reads and acknowledges the frames. It does not dial: its `connect`
 * has a fixed host, and would go round the egress guard.
 */
export async function listenToStream(
  settings: DingTalkSettings,
  api: DingTalkApi,
  network: Network,
  { receive, onReady, signal }: Listener,
): Promise<void> {
  const warn = (err: unknown): void => log.warn({ err }, 'left a frame from DingTalk unacknowledged');
  const credentials = { clientId: settings.client_id, clientSecret: settings.client_secret.trim() };
  const client = new DWClient(credentials);
  const listenTo = (topic: string, read: (data: unknown, frameId: string) => Inbound | undefined): void => {
    const store = async ({ headers, data }: DWClientDownStream): Promise<void> => {
      const event = read(JSON.parse(data), headers.messageId);
      if (event) await receive(event);
      client.socketCallBackResponse(headers.messageId, {});
    };
    client.registerCallbackListener(topic, (frame) => void store(frame).catch(warn));
  };
  listenTo(TOPIC_ROBOT, (data) => toMessage(data, settings));
  listenTo(TOPIC_CARD, toPress);

  // The SDK would also subscribe to the app's events, and acknowledge those that another program waits for.
  const subscriptions = client.config.subscriptions.filter(({ type }) => type === 'CALLBACK');
  const url = await api.openStream({ ...credentials, subscriptions, ua: `tenon/${version}` });
  await network.checkSocket(url);
  signal.throwIfAborted();
  const socket = new WebSocket(url, { dispatcher: network.dispatcher });
  Object.assign(client, { socket });

  const ended = Promise.withResolvers<void>();
  const leave = (): void => ended.resolve();
  socket.addEventListener('open', () => {
    client.connected = true;
    onReady();
  });
  socket.addEventListener('message', ({ data }) => {
    try {
      client.onDownStream(String(data));
    } catch (error) {
      warn(error);
    }
    // DingTalk has announced that it will close this connection.
    if (!client.connected) leave();
  });
  socket.addEventListener('error', () =>
    ended.reject(new TenonError('unavailable', 'DingTalk’s stream broke.')),
  );
  socket.addEventListener('close', leave);
  signal.addEventListener('abort', leave);
  const stopWatching = watchPulse(socket, () =>
    ended.reject(new TenonError('unavailable', 'DingTalk fell silent.')),
  );
  try {
    await ended.promise;
  } finally {
    stopWatching();
    signal.removeEventListener('abort', leave);
    socket.close();
  }
}

/** A connection that a firewall has forgotten never closes by itself. */
function watchPulse(socket: WebSocket, onSilence: () => void): () => void {
  let unanswered = 0;
  const onPong = (pong: unknown): void => {
    if ((pong as { websocket: WebSocket }).websocket === socket) unanswered = 0;
  };
  subscribe(pongs, onPong);
  const timer = setInterval(() => {
    if (++unanswered > 2) onSilence();
    else if (socket.readyState === WebSocket.OPEN) ping(socket);
  }, heartbeatMs);
  return () => {
    clearInterval(timer);
    unsubscribe(pongs, onPong);
  };
}
