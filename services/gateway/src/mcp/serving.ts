import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import type { Bus } from '@tenon/bus';
import { errorStatus, hasEnded } from '@tenon/contracts';
import { toFailure } from '@tenon/runtime';
import type { McpRuns, Settled, Visit } from './mcp-runs.ts';

export interface Serving {
  visit: Visit;
  runs: McpRuns;
  bus: Bus;
}

export const collectorName = 'run_result';

/** Why a run has no answer to give. */
export function explain({ run, result }: Settled): string {
  if (hasEnded(run)) return result?.output ?? run.error?.message ?? 'The run was cancelled.';
  const reasons = run.waiting_for.map(({ type, id }) => `${type} ${id}`).join(' and ');
  const state = reasons ? `waits for ${reasons}` : 'has not ended';
  return `The run ${state}. Do not repeat the call: get its outcome later from ${collectorName}, with run_id ${run.id}.`;
}

/** The SDK would send the message of an unexpected error, too. */
export function asRpcError(error: unknown): never {
  if (error instanceof McpError) throw error;
  const { code, message } = toFailure(error);
  throw new McpError(errorStatus[code] < 500 ? ErrorCode.InvalidParams : ErrorCode.InternalError, message, {
    code,
  });
}

/** Two servers may use one URI, so each gets a prefix, unless the client has chosen a server. */
export function publicUri({ view }: Visit, server: string, uri: string): string {
  return view.server ? uri : `mcp://${server}/${uri}`;
}
