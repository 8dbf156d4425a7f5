import { existsSync } from 'node:fs';
import { Injectable } from '@nestjs/common';
import { Redactor, TenonError, type ToolDispatch, type WorkspaceRef } from '@tenon/contracts';
import { randomToken } from '@tenon/runtime';
import { type Ending, Sandbox } from '@tenon/sandbox';
import { Quota } from '../workspaces/quota.ts';
import { visibleRoot, type Workspace } from '../workspaces/workspace.ts';
import { BackgroundCommand } from './background.ts';

const maxRunningInBackground = 8;
const keepEndedMs = 60 * 60 * 1000;

/** Whose a command is. Without a session, it stands for all of the workspace's. */
type Holder = WorkspaceRef & { session?: string };

export interface ShellCommand {
  call: ToolDispatch;
  workspace: Workspace;
  command: string;
  timeoutMs: number;
  signal?: AbortSignal;
}

interface Started {
  ended: Promise<Ending>;
  stop(this: void): Promise<unknown>;
}

function within(holder: Holder, call: ToolDispatch): boolean {
  const { tenant, workspace, session = call.session } = holder;
  return tenant === call.tenant && workspace === call.workspace && session === call.session;
}

/** The shell commands that run in this executor's workspaces. */
@Injectable()
export class Commands {
  private readonly running = new Map<Started, ToolDispatch>();
  private readonly background = new Map<BackgroundCommand, ToolDispatch>();

  constructor(
    private readonly sandbox: Sandbox,
    private readonly quota: Quota,
  ) {}

  async start(
    { call, workspace, command, ...bounds }: ShellCommand,
    onOutput: (text: string) => void,
  ): Promise<Started> {
    const { hosts = [], egress_allow = [], env, files, secrets = [] } = call.grants ?? {};
    const resources = existsSync(workspace.resources)
      ? { path: workspace.resources, at: '/resources' }
      : undefined;
    const diskIsFull = await this.quota.isFull(workspace);
    const running = await this.sandbox.start({
      ...bounds,
      argv: ['bash', '-c', command],
      mounts: [{ path: workspace.root, at: visibleRoot, writable: true }, ...(resources ? [resources] : [])],
      env: { ...env, ...(resources && { TENON_RESOURCES: resources }) },
      files,
      network: { hosts, egressAllow: egress_allow },
      disk: diskIsFull ? 'full' : undefined,
      expectAnother: true,
    });
    const redactor = new Redactor(secrets);
    const ended = this.sandbox
      .follow(running, (text) => onOutput(redactor.push(text)))
      .then((ending) => {
        onOutput(redactor.end());
        this.running.delete(started);
        if (ending.reason === 'disk') this.quota.noteFull(workspace);
        return ending;
      });
    const started: Started = { ended, stop: () => (running.stop(), ended) };
    this.running.set(started, call);
    return started;
  }

  async startInBackground(shell: ShellCommand): Promise<BackgroundCommand> {
    if (this.inBackground(shell.call).filter(({ ending }) => !ending).length >= maxRunningInBackground) {
      throw new TenonError(
        'conflict',
        `A session may have ${maxRunningInBackground} background commands running. Stop one first.`,
      );
    }
    const background = new BackgroundCommand(`bg_${randomToken().slice(0, 8)}`, shell.command);
    const { ended, stop } = await this.start(shell, (text) => background.add(text));
    background.stop = stop;
    this.background.set(background, shell.call);
    void ended.then((ending) => {
      background.end(ending);
      setTimeout(() => this.background.delete(background), keepEndedMs).unref();
    });
    return background;
  }

  inBackground(holder: Holder): BackgroundCommand[] {
    return [...this.background].filter(([, call]) => within(holder, call)).map(([command]) => command);
  }

  async stopAll(holder: Holder): Promise<void> {
    await Promise.all(
      [...this.running].filter(([, call]) => within(holder, call)).map(([{ stop }]) => stop()),
    );
  }
}
