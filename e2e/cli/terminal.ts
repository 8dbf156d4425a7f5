import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pause } from '@tenon/runtime';
import { fromCondaForge } from '@tenon/servers';
import { cleanVariables, tenonBin } from '@tenon/testing';
import type { Shell } from './shell.ts';

const tmux = join(fromCondaForge('tmux', 'tmux', ['tmux']), 'tmux');
let opened = 0;

/** `tenon` in a real terminal of 80 by 24: a tmux server of its own. */
export class Terminal implements Disposable {
  private readonly socket: string;

  constructor(
    private readonly shell: Shell,
    args: string[],
  ) {
    this.socket = join(shell.folder, `tmux-${opened++}`);
    // The shell stays, so that the screen can be read after the exit.
    const command = [
      'sh',
      '-c',
      '"$@"; echo "exit code $?"; read line',
      'sh',
      process.execPath,
      tenonBin,
      ...args,
    ];
    const recording = ['pipe-pane', `cat > ${this.socket}.raw`];
    this.tmux(
      '-u',
      '-f',
      '/dev/null',
      'new-session',
      '-d',
      '-x',
      '80',
      '-y',
      '24',
      ...command,
      ';',
      ...recording,
    );
  }

  /** With what has scrolled away. */
  get screen(): string {
    return this.tmux('capture-pane', '-p', '-S', '-');
  }

  /** Every byte that the program has sent to the terminal. */
  get received(): string {
    return readFileSync(`${this.socket}.raw`, 'utf8');
  }

  async until(text: string): Promise<string> {
    for (const deadline = Date.now() + 60_000; Date.now() < deadline; await pause(100)) {
      const { screen } = this;
      if (screen.includes(text)) return screen;
    }
    throw new Error(`The terminal never showed "${text}":\n${this.screen}`);
  }

  type(text: string): void {
    this.tmux('send-keys', '-l', text);
  }

  /** By tmux's names, such as Enter and C-c. */
  press(...keys: string[]): void {
    this.tmux('send-keys', ...keys);
  }

  enter(line: string): void {
    this.type(line);
    this.press('Enter');
  }

  paste(text: string): void {
    this.tmux('set-buffer', text, ';', 'paste-buffer', '-p');
  }

  [Symbol.dispose](): void {
    this.tmux('kill-server');
  }

  private tmux(...args: string[]): string {
    const env = { ...cleanVariables(), ...this.shell.variables, LANG: 'C.UTF-8' };
    return execFileSync(tmux, ['-S', this.socket, ...args], {
      env,
      cwd: this.shell.folder,
      encoding: 'utf8',
    });
  }
}
