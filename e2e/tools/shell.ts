import { join } from 'node:path';
import type { Api, Received, TestTenon } from '@tenon/testing';

interface Result {
  status: string;
  output: string;
}

/** Calls tools in one session, with no model. */
export class Shell {
  constructor(
    private readonly api: Api,
    readonly session: string,
  ) {}

  async call(tool: string, input: object): Promise<Result> {
    const { output, error } = await this.api.tool(this.session, tool, input);
    return error ? { status: error.details?.status, output: error.message } : { status: 'ok', output };
  }

  exec(command: string, options: object = {}): Promise<Result> {
    return this.call('exec', { command, ...options });
  }

  /** Returns the command's id. */
  async background(command: string): Promise<string | undefined> {
    return /bg_\w+/.exec((await this.exec(command, { background: true })).output)?.[0];
  }

  /** Returns the run's events as they come. */
  start(command: string, options: object = {}): Promise<Received> {
    const body = { tool: 'exec', input: { command, ...options }, stream: true };
    return this.api.stream(`/v1/sessions/${this.session}/tool-runs`, body);
  }
}

export async function shellOf(api: Api, session: object = {}): Promise<Shell> {
  return new Shell(api, await api.session(session));
}

/** Where a session's own workspace is on the volume. */
export async function workspaceFolder(tenon: TestTenon, session: string): Promise<string> {
  const [{ tenant_id, id }] = await tenon.sql('select * from workspaces where name = $1', [
    `session:${session}`,
  ]);
  return join(tenon.home, 'volume/workspaces', tenant_id, id, 'workspace');
}
