import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Answer, type Api, type Json, type Script, steps } from '@tenon/testing';
import { inject } from 'vitest';

export const sum = (operator: string): string => `module.exports = (a, b) => a ${operator} b;\n`;

/** Its test fails until src/sum.js adds. */
export const brokenSum: Record<string, string> = {
  'src/sum.js': sum('-'),
  'test.js': `require('node:assert').equal(require('./src/sum.js')(2, 3), 5, 'sum(2, 3) is not 5');\n`,
};
export const unit = { checks: { unit: { command: 'node test.js' } } };

/** A folder on the client's machine. */
export class Project {
  readonly root: string = mkdtempSync(join(inject('scratch'), 'a project 项目 '));

  constructor(files: Record<string, string | Buffer> = brokenSum) {
    this.write(files);
  }

  write(files: Record<string, string | Buffer>): this {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.root, path)), { recursive: true });
      writeFileSync(join(this.root, path), content);
    }
    return this;
  }

  git(...args: string[]): string {
    const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    const options = { cwd: this.root, env: { PATH: process.env.PATH }, stdio: 'pipe' } as const;
    return execFileSync('git', [...author, ...args], options).toString();
  }

  commit(): this {
    this.git('init', '-qb', 'main');
    this.git('add', '.');
    this.git('commit', '-qm', 'Start');
    return this;
  }

  get passes(): boolean {
    return spawnSync(process.execPath, ['test.js'], { cwd: this.root }).status === 0;
  }

  /** Uploads it as an archive, and returns the source. */
  async upload(api: Api): Promise<Json> {
    const archive = execFileSync('tar', ['-cz', '.'], { cwd: this.root });
    return { file_id: (await api.post('/v1/files', archive)).id, name: 'project' };
  }
}

export const call = (name: string, input: object): Answer => ({ calls: [{ name, input }] });
export const exec = (command: string): Answer => call('exec', { command });
export const writeSum = (operator: string): Answer =>
  call('write_file', { path: 'src/sum.js', content: sum(operator) });
export const fixes: Script = steps(writeSum('+'), 'Fixed.');

let requests = 0;

export function request(fields: object = {}): Json {
  return { task: 'Make sum add.', acceptance: ['The test passes.'], request_id: `r${++requests}`, ...fields };
}

export async function ended(api: Api, { task_id }: Json): Promise<Json> {
  for (;;) {
    const task = await api.get(`/v1/tasks/${task_id}?wait=25`);
    if (task.ended_at) return task;
  }
}

export async function perform(api: Api, source: Json, fields: object = {}): Promise<Json> {
  return ended(api, await api.post('/v1/tasks', request({ source, ...fields })));
}

export async function artifact(api: Api, { task_id }: Json, name: string): Promise<string> {
  return (await api.get(`/v1/tasks/${task_id}/artifact?name=${name}&limit=24000`)).content;
}
