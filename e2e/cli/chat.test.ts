import { gate, steps, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { Shell } from './shell.ts';
import { Terminal } from './terminal.ts';

const tenon = useSharedTenon();
const ready = 'Ask anything';
const count = (text, part) => text.split(part).length - 1;

describe.concurrent('tenon chat', () => {
  test('streams an answer, prints it once as Markdown, and resumes in another language and model', async () => {
    const held = gate();
    const lines = Array.from({ length: 40 }, (_, index) => `- item ${index}\n`);
    const { api, model } = await tenon.tenant({
      script: ({ index }) =>
        index === 0 ? { text: ['# Plan\n\nIt is **fine**.\n\n', ...lines, held, '\nThe end.'] } : '好的',
      provider: { models: { big: { pricing: { input: 1000, output: 1000 } }, small: {} } },
    });
    using shell = new Shell(api);
    using terminal = new Terminal(shell, ['chat', '--user', 'ann']);
    await terminal.until(ready);
    terminal.enter('How is it?');
    expect(await terminal.until('item 39')).not.toContain('The end.');
    held.open();
    const screen = await terminal.until('$0.0300');
    expect(screen).toContain('> How is it?\n\nPlan\n\nIt is fine.\n\n• item 0\n');
    expect([count(screen, 'item 39'), count(screen, 'The end.')]).toEqual([1, 1]);
    terminal.press('C-d');
    const [session] = (await api.as('ann').get('/v1/sessions')).data;
    expect(await terminal.until('exit code 0')).toContain(`tenon chat --resume ${session.id}`);

    using resumed = new Terminal(shell, [
      'chat',
      '--user',
      'ann',
      '--resume',
      '--lang',
      'zh',
      '--model',
      'small',
    ]);
    expect(await resumed.until('The end.')).toContain('输入消息');
    resumed.type('你好👨‍👩‍👧');
    await resumed.until('你好');
    resumed.press('BSpace');
    resumed.paste('吗\nsecond line');
    await resumed.until('second line');
    resumed.press('Enter');
    await resumed.until('好的');
    expect(model.requests[1].body.model).toBe('small');
    expect(model.requests[1].userTexts).toEqual(
      expect.arrayContaining(['How is it?', '你好吗\nsecond line']),
    );
  });

  test('asks before a command, and takes an edit and a refusal', async () => {
    const exec = (command) => ({ calls: [{ name: 'exec', input: { command } }] });
    const { api } = await tenon.tenant({
      script: steps(exec('touch one'), exec('touch two'), ({ results }) => `Told: ${results[0]}`),
      agent: { permissions: { mode: 'ask' } },
    });
    using shell = new Shell(api);
    using terminal = new Terminal(shell, ['chat']);
    await terminal.until(ready);
    terminal.enter('Go');
    expect(await terminal.until('y: allow')).toMatch(/Approval needed: exec.*\n.*touch one/);
    terminal.enter('e');
    await terminal.until('> e touch one');
    terminal.enter(' && echo edited-$((1+1))');
    await terminal.until('exec touch two');
    expect(terminal.screen).toContain('edited-2');
    terminal.enter('n one is enough');
    expect(await terminal.until('Told:')).toMatch(/Told:.*one is enough/s);
  });

  test('stops a run, and completes and runs slash commands', async ({ expect }) => {
    const { api, model } = await tenon.tenant({
      script: ({ index, input }) => (index === 0 ? { text: ['Thinking aloud ', gate()] } : `Heard ${input}`),
    });
    using shell = new Shell(api);
    using terminal = new Terminal(shell, ['chat']);
    await terminal.until(ready);
    terminal.enter('First');
    await terminal.until('Thinking aloud');
    terminal.press('Escape');
    await terminal.until('Stopped.');
    await expect.poll(() => model.requests[0].hungUp.aborted).toBe(true);

    terminal.type('/eff');
    await terminal.until('Show or set how');
    terminal.press('Tab');
    await terminal.until('> /effort ');
    terminal.enter('low');
    await terminal.until('The reasoning effort is low.');
    terminal.enter('/nope');
    await terminal.until('There is no command /nope');
    terminal.enter('/new');
    terminal.enter('/etc/hosts is a file');
    await terminal.until('Heard /etc/hosts is a file');
    expect(model.requests[1].userTexts).not.toContain('First');
    expect(model.requests[1].body.reasoning_effort).toBe('low');
  });
});

describe.concurrent('terminal escapes', () => {
  // A title, a write to the clipboard, a link, a colour, their 8-bit forms, and one that Markdown would decode.
  const escapes =
    '\x1b]0;evil\x07 \x1b]52;c;ZXZpbA==\x07 \x1b]8;;http://evil\x07 \x1b[38;5;123m \x9b38;5;123m \x9d0;evil\x9c [a](&#27;[38;5;123m) &#27;[38;5;123m';
  const obeyed = (bytes) =>
    ['\x1b]', '\x1b[38;5;123', '\x07', '\x9b', '\x9d'].filter((mark) => bytes.includes(mark));
  const printing = String.raw`printf '\033]0;evil\007\033[38;5;123m tool-output\n'`;
  const script = steps(
    {
      reasoning: `reasoning ${escapes}`,
      calls: [{ name: 'exec', input: { command: `${printing} # ${escapes}` } }],
    },
    { calls: [{ name: 'write_file', input: { path: 'a\x1b]0;evil\x07.txt', content: 'x' } }] },
    { calls: [{ name: 'send_file', input: { path: 'a\x1b]0;evil\x07.txt' } }] },
    `model-output ${escapes} done`,
  );

  test('in model output, tool output, approvals and file names do not leave the chat', async ({ expect }) => {
    const { api } = await tenon.tenant({ script, agent: { permissions: { mode: 'allow', ask: ['exec'] } } });
    using shell = new Shell(api);
    using terminal = new Terminal(shell, ['chat']);
    await terminal.until(ready);
    terminal.enter('Go');
    expect(await terminal.until('y: allow')).toContain(String.raw`\u{1b}]0;evil`);
    terminal.enter('y');
    expect(await terminal.until(' done')).toMatch(
      /\n {2}\]0;evil.*tool-output.*A file for you.*model-output/s,
    );
    await expect.poll(() => terminal.received).toContain(' done');
    expect(obeyed(terminal.received)).toEqual([]);
  });

  test('in answers, titles and errors do not leave the other commands', async ({ expect }) => {
    const { api } = await tenon.tenant({ script });
    const id = await api.session({ title: `title ${escapes}` });
    using shell = new Shell(api);
    for (const [args, shown] of [
      [['run', '--session', id, 'Go'], 'model-output'],
      [['session', 'list'], 'title'],
      [['session', 'show', id, '--json'], 'model-output'],
      [['api', `/v1/sessions/${id}`], 'title'],
      [['session', 'show', escapes], 'There is no session'],
    ]) {
      using terminal = new Terminal(shell, args);
      await expect
        .poll(() => terminal.screen.includes('exit code') && terminal.received)
        .toContain('exit code');
      expect(terminal.received).toContain(shown);
      expect(obeyed(terminal.received), args.join(' ')).toEqual([]);
    }
  });
});
