import type { InSession } from '@tenon/contracts';
import type { RunContext } from '../loop/run.ts';

export function inSession({
  caller,
  session,
  config,
}: Pick<RunContext, 'caller' | 'session' | 'config'>): InSession {
  return { caller, owner: session.owner, config_version: config.version };
}
