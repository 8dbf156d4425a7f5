import { hasCode, type McpChallenge, type McpFailure, messageOf, truncate } from '@tenon/contracts';
import { neverSent } from '@tenon/egress';

/** A failure in words that say what to do. */
export class Fault extends Error {
  private readonly at = new Date().toISOString();
  stderr?: string;

  constructor(
    readonly kind: McpFailure['kind'],
    message: string,
    readonly challenge?: McpChallenge,
  ) {
    super(truncate(message, 8000));
  }

  toJSON(): McpFailure {
    const { kind, message, at, stderr, challenge } = this;
    return { kind, message, at, stderr, challenge };
  }
}

/** An HTTP error status in answer to the very request that fails with it. */
export class HttpRefusal extends Fault {
  constructor(
    readonly status: number,
    readonly body: string,
    authenticate: string | null,
    private readonly namedSession: boolean,
  ) {
    const parameter = (name: string): string | undefined =>
      new RegExp(`[\\s,]${name}=(?:"([^"]*)"|([^\\s,]+))`)
        .exec(authenticate ?? '')
        ?.slice(1)
        .find(Boolean);
    const isChallenge = status === 401 || parameter('error') === 'insufficient_scope';
    super(
      kindOfStatus(status),
      `It answered HTTP ${status}. ${adviceFor(status)}${body && ` It said: ${body}`}`,
      isChallenge
        ? { scope: parameter('scope'), resource_metadata: parameter('resource_metadata') }
        : undefined,
    );
  }

  /** The specification says 404. Some servers say 410, and those built on the SDK's examples say 400. */
  get meansSessionExpired(): boolean {
    if (!this.namedSession) return false;
    return this.status === 404 || this.status === 410 || (this.status === 400 && /session/i.test(this.body));
  }
}

function kindOfStatus(status: number): McpFailure['kind'] {
  if (status === 401) return 'unauthorized';
  if (status === 403) return 'forbidden';
  return status < 500 ? 'unreachable' : 'interrupted';
}

function adviceFor(status: number): string {
  if (status === 401) return 'Check the credential in its headers, or set oauth if users sign in to it.';
  if (status === 403) return 'Check what its credential is allowed to do.';
  if (status === 429 || status >= 500) return 'Try again later.';
  return 'Check its url and type.';
}

/** The code of the error that stands in for an answer whose stream ended without one. */
export const streamBroke = -32_099;

/** The server's own JSON-RPC error, and not one that an SDK made up for a closed connection. */
export function isRpcError(error: unknown): boolean {
  const { name, code, message } = error as { name?: string; code?: unknown; message?: string };
  const isMadeUp = code === streamBroke || /(Connection closed|Request timed out)$/.test(message ?? '');
  return typeof code === 'number' && code !== 0 && /McpError|Protocol/.test(name ?? '') && !isMadeUp;
}

/** Errors of making a connection. Nothing has been sent when they occur. */
const unconnected: Record<string, string> = {
  ECONNREFUSED: 'Nothing listens at its address. Start the server, or check its url.',
  ENOTFOUND: 'Its host name is not known. Check its url.',
  EAI_AGAIN: 'Its host name could not be looked up. Check its url, and DNS.',
  UND_ERR_CONNECT_TIMEOUT: 'Its address does not answer. Check its url, and any firewall on the way.',
};

/** What is not known to have been refused counts as interrupted, and so is never sent again. */
export function toFault(error: unknown): Fault {
  if (error instanceof Fault) return error;
  if (hasCode(error, 'egress_refused')) return new Fault('unreachable', error.message);
  const { code = '' } = error as { code?: string };
  if (unconnected[code]) return new Fault('unreachable', unconnected[code]);
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    const advice = 'The operator can add its authority to NODE_EXTRA_CA_CERTS.';
    return new Fault('unreachable', `Its certificate is not trusted (${code}). ${advice}`);
  }
  if (isRpcError(error)) return new Fault('rejected', messageOf(error));
  if (neverSent(error)) return new Fault('unreachable', `It cannot be reached: ${messageOf(error)}.`);
  return new Fault('interrupted', `The connection to it broke: ${messageOf(error)}.`);
}
