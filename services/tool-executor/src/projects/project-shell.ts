import { Injectable } from '@nestjs/common';
import { type CheckResult, type ProjectCommand, Redactor, TenonError, tail } from '@tenon/contracts';
import { type Mount, Sandbox } from '@tenon/sandbox';
import { keepEnds, notesOn, withNotes } from '../commands/output.ts';
import { visibleRoot } from '../workspaces/workspace.ts';

/** A test runner names its failures at the end. */
const kept = { head: 3000, tail: 9000 };

export interface ShellJob extends Partial<ProjectCommand> {
  command: string;
  args?: string[];
  /** Further folders, by the variable that holds the path of each. */
  mounts?: Record<string, Mount>;
}

/** Runs a command at the root of a project's copy. All that touches a source does so in the sandbox. */
@Injectable()
export class ProjectShell {
  constructor(private readonly sandbox: Sandbox) {}

  async run(root: string, job: ShellJob, signal: AbortSignal): Promise<Omit<CheckResult, 'name'>> {
    const { command, args = [], mounts = {}, timeout_seconds = 300, grants } = job;
    const redactor = new Redactor(grants?.secrets ?? []);
    let output = '';
    signal.throwIfAborted();
    const ending = await this.sandbox.run(
      {
        argv: ['bash', '-c', command, 'bash', ...args],
        mounts: [{ path: root, at: visibleRoot, writable: true }, ...Object.values(mounts)],
        env: { ...grants?.env, ...mounts },
        files: grants?.files,
        network: grants && { hosts: grants.hosts, egressAllow: grants.egress_allow },
        timeoutMs: timeout_seconds * 1000,
        signal,
      },
      (text) => (output += redactor.push(text)),
    );
    signal.throwIfAborted();
    if (ending.reason === 'failed') throw new TenonError('tool_failed', ending.message);
    return {
      passed: ending.code === 0,
      exit_code: ending.code ?? null,
      timed_out: ending.reason === 'time',
      output: withNotes(keepEnds(output + redactor.end(), kept), notesOn(ending).slice(-10)),
    };
  }

  async require(failure: string, root: string, job: ShellJob, signal: AbortSignal): Promise<void> {
    const { passed, output } = await this.run(root, job, signal);
    if (!passed) throw new TenonError('tool_failed', `${failure}: ${tail(output, 3000).trim()}`);
  }
}
