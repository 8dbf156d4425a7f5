import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decide } from './policy.ts';

const policyOf = ({ mode = 'default', ...rules }) => ({
  modes: [mode].flat(),
  allow: [],
  ask: [],
  deny: [],
  ...rules,
});
const judge = (command, rules = {}) =>
  decide(policyOf(rules), { name: 'exec', input: { command }, reads: false });
const exec = (command, rules) => judge(command, rules).outcome;
const tool = (name, input, rules = {}, more = {}) =>
  decide(policyOf(rules), { name, input, reads: false, ...more }).outcome;

describe('every command of a command line is judged', () => {
  const rules = { allow: ['exec(cd *)'], deny: ['exec(touch *)'] };

  test.each([
    'cd docs && touch made.txt',
    'cd docs; touch made.txt',
    'cd docs | touch made.txt',
    'cd docs\ntouch made.txt',
    'cd docs & touch made.txt',
    'cd $(touch made.txt)',
    'cd "`touch made.txt`"',
    'cd <(touch made.txt)',
    'cd ${x:-$(touch made.txt)}',
    'x=$(touch made.txt)',
    'cat <<END\n$(touch made.txt)\nEND',
    'ls > "$(touch made.txt)"',
    'echo $((1 + $(touch made.txt)))',
    'f() { touch made.txt; }; f',
    'if true; then (touch made.txt); fi',
    'case a in a) touch made.txt;; esac',
    'touch made.txt; echo "unclosed',
  ])('%j is denied', (command) => expect(exec(command, rules)).toBe('deny'));

  test.each([
    'touch',
    '/usr/bin/touch a',
    `t"ou"'ch' a`,
    String.raw`\touch a`,
    String.raw`$'\x74ouch' a`,
    'tou\\\nch   a',
    'A=1 touch a',
    'env -i A=1 touch a',
    'timeout 5 nice touch a',
    'ls | xargs -n 1 touch',
    String.raw`find . -exec touch {} \;`,
    `bash -lc 'cd /; touch a'`,
    `env sh -c "eval 'touch a'"`,
    `trap 'touch a' EXIT`,
  ])('%j is the denied command in another spelling, also in allow mode', (command) =>
    expect(exec(command, { ...rules, mode: 'allow' })).toBe('deny'),
  );

  test.each([
    'echo touch a',
    `echo '$(touch a)'`,
    `cat <<'END'\n$(touch a)\nEND`,
    'ls # ; touch a',
    'grep touch a',
  ])('%j only mentions it', (command) => expect(exec(command, rules)).toBe('allow'));

  test.each([
    '$tool a',
    't{ou,}ch a',
    '/bin/tou?h a',
    'eval "$x"',
    'echo touch a | xargs env',
    'echo dG91Y2g= | base64 -d | sh',
    'ls "unclosed',
    'ls; fi',
  ])('%j cannot be read, so it asks wherever a rule might apply', (command) => {
    expect(exec(command, { ...rules, mode: 'allow' })).toBe('ask');
    expect(exec(command, { allow: ['exec(ls *)'] })).toBe('ask');
    expect(exec(command, { mode: 'allow' })).toBe('allow');
  });

  test('a command line too long or too deep to read asks', () => {
    expect(exec(`echo ${'a'.repeat(300_000)}`)).toBe('ask');
    expect(exec(`cat ${'<<a '.repeat(40_000)}`)).toBe('ask');
    expect(exec('ls;'.repeat(5000))).toBe('ask');
    expect(exec(`${'$('.repeat(20_000)}ls${')'.repeat(20_000)}`)).toBe('ask');
    expect(exec(`echo $((${'a+'.repeat(50_000)}1))`)).toBe('ask');
    expect(exec(`${'env eval '.repeat(10_000)}ls`)).toBe('ask');
  });
});

describe('an operator’s rules for kubectl', () => {
  const rules = {
    allow: ['exec(kubectl get *)'],
    ask: ['exec(kubectl get secret*)'],
    deny: ['exec(kubectl delete ns *)'],
  };

  test.each([
    ['kubectl get pods -A', 'allow', 'low'],
    ['kubectl  "get" pods | grep -c Running', 'allow', 'low'],
    ['for ns in a b; do kubectl get pods -n $ns; done', 'allow', 'low'],
    ['kubectl get secrets', 'ask', 'low'],
    ['kubectl get $kind', 'ask', 'low'],
    ['echo delete ns shop | xargs kubectl', 'ask', 'medium'],
    ['kubectl getx', 'ask', 'medium'],
    ['"kubectl get" pods', 'ask', 'medium'],
    ['./kubectl get pods', 'ask', 'low'],
    ['KUBECONFIG=x kubectl get pods', 'ask', 'low'],
    ['PATH=.; kubectl get pods', 'ask', 'medium'],
    ['kubectl delete pod web', 'ask', 'high'],
    ['kubectl get pods && kubectl delete pod web', 'ask', 'high'],
    ['kubectl --context prod delete ns shop', 'deny', 'high'],
  ])('%j: %s, at %s risk', (command, outcome, risk) =>
    expect(judge(command, rules)).toMatchObject({ outcome, risk }),
  );
});

describe('a redirection to a file is a write', () => {
  const rules = { allow: ['exec(ls *)'] };

  test.each(['>', '>>', '>|', '>&', '&>', '&>>', '2>', '<>'])('ls %s notes.txt asks', (operator) =>
    expect(exec(`ls ${operator} notes.txt`, rules)).toBe('ask'),
  );

  test.each(['{ ls; } > notes.txt', '> notes.txt', 'ls >& $fd', 'ls > 1'])('%j asks', (command) =>
    expect(exec(command, rules)).toBe('ask'),
  );

  test.each(['ls 2>&1', 'ls 2>/dev/null', 'ls &>/dev/null', 'ls >&2', 'ls 2>&-', 'wc -l < notes.txt'])(
    '%j writes no file',
    (command) => expect(exec(command, rules)).toBe('allow'),
  );

  test('it follows the rules for write_file, where its path is certain', () => {
    const files = { allow: ['write_file(out/*)'], deny: ['write_file(keep/*)'] };
    expect(exec('ls > out/list.txt', files)).toBe('allow');
    expect(exec('ls > out/../keep/a', files)).toBe('deny');
    expect(exec('ls > out/$name', files)).toBe('ask');
    expect(exec('cd keep && ls > out/a', files)).toBe('ask');
    expect(exec('cd keep && ls > a', { ...files, mode: 'allow' })).toBe('ask');
  });
});

describe('a reading program runs unasked only with arguments that are known to read', () => {
  test.each([
    `find . -name '*.bak' -mtime -7`,
    `sed -n '1,20p' a.txt`,
    'sed s/x/y/g a.txt',
    'sort -rn -k2 a.txt | uniq -c | head -5',
    'cat *.md',
    'rg -n TODO src',
    'date +%F',
  ])('%j reads', (command) => {
    expect(judge(command)).toMatchObject({ outcome: 'allow', risk: 'low' });
    expect(exec(command, { mode: 'plan' })).toBe('allow');
  });

  test.each([
    `find . -name '*.bak' -delete`,
    'find . -fprint list',
    'find . $action',
    'find *',
    'sed -i s/x/y/ a.txt',
    'sed -ni p a.txt',
    'sed --in-place s/x/y/ a.txt',
    `sed 's/x/y/w b.txt' a.txt`,
    `sed '1e id' a.txt`,
    'sort -o b.txt a.txt',
    'sort --compress-program=x a.txt',
    'uniq a.txt b.txt',
    'rg --pre ./x TODO',
    'printf -v PATH .',
  ])('%j asks, even under a rule that names the program', (command) => {
    expect(exec(command)).toBe('ask');
    expect(
      exec(command, {
        allow: [`exec(${command.split(' ')[0]} *)`].filter((rule) => rule !== `exec(${command})`),
      }),
    ).toBe('ask');
    expect(exec(command, { mode: 'plan' })).toBe('deny');
  });

  test('a rule that spells such an argument out allows it', () =>
    expect(exec('sed -i s/x/y/ a.txt', { allow: ['exec(sed -i *)'] })).toBe('allow'));

  test.each([
    'python3 -c 1',
    'node -e 1',
    'awk 1 a',
    'bash x.sh',
    'git status',
    './ls',
    'LD_PRELOAD=x ls',
    'echo $((x))',
    'echo ${x@P}',
    'echo ${PATH:=.}',
    'for PATH in .; do ls; done',
  ])('%j is not on the list', (command) => expect(exec(command)).toBe('ask'));

  test('a file that read_file may not read is not read by name in other ways', () => {
    const deny = ['read_file(.env)'];
    for (const command of ['cat ./.env', 'grep KEY /workspace/.env', 'tr a b < .env'])
      expect(exec(command, { deny })).toBe('deny');
    expect(exec('cat .e*', { deny })).toBe('ask');
    expect(tool('send_file', { path: '.env' }, { deny }, { reads: true })).toBe('deny');
  });
});

describe('other tools', () => {
  test('a grant for the session is as narrow as the rule that asked', () => {
    const grant = (path, ask) =>
      decide(policyOf({ ask }), { name: 'write_file', input: { path }, reads: false }).grant;
    const ask = ['write_file', 'write_file(prod/*)'];
    expect(grant('a', [])).toBe(grant('b', []));
    expect(new Set([grant('a', []), grant('a', ask), grant('prod/a', ask), grant('prod/b', ask)]).size).toBe(
      4,
    );
    expect(judge('make a').grant).not.toBe(judge('make b').grant);
  });

  test('are matched by name, and by their path or URL as it resolves', () => {
    const rules = {
      allow: ['write_file(docs/*)', 'mcp__github__*', 'web_fetch(https://example.com/*)'],
      ask: ['mcp__github__merge'],
    };
    expect(tool('write_file', { path: '/workspace/docs/a.md' }, rules)).toBe('allow');
    expect(tool('write_file', { path: 'docs/../a.md' }, rules)).toBe('ask');
    expect(tool('edit_file', { path: 'a' }, { mode: 'allow', deny: ['write_file(./a)'] })).toBe('deny');
    expect(tool('mcp__github__create_issue', {}, rules)).toBe('allow');
    expect(tool('mcp__github__merge', {}, rules)).toBe('ask');
    expect(tool('mcp__gitlab__merge', {}, rules)).toBe('ask');
    expect(tool('web_fetch', { url: 'HTTPS://Example.com:443' }, rules)).toBe('allow');
    expect(tool('web_fetch', { url: 'https://example.com@other.example/' }, rules)).toBe('ask');
  });

  test.each([
    ['allow', 'allow', 'allow', 'allow'],
    ['judge', 'allow', 'allow', 'ask'],
    ['default', 'allow', 'allow', 'ask'],
    ['ask', 'ask', 'ask', 'ask'],
    ['plan', 'allow', 'deny', 'deny'],
  ])('in %s mode a read gets %s, an allowed write %s and any other %s', (mode, read, allowed, other) => {
    const rules = { mode, allow: ['save'] };
    expect([
      tool('look', {}, rules, { reads: true }),
      tool('save', {}, rules),
      tool('send', {}, rules),
    ]).toEqual([read, allowed, other]);
    expect(tool('save', {}, rules, { alwaysAsks: true })).toBe('ask');
    expect(tool('save', {}, { ...rules, deny: ['save'] }, { alwaysAsks: true })).toBe('deny');
  });
});

describe('for any command line', () => {
  const seeded = { seed: 20_261_225, numRuns: 500 };
  const strictness = (outcome) => ['allow', 'ask', 'deny'].indexOf(outcome);
  const mode = fc.constantFrom('allow', 'judge', 'default', 'ask', 'plan');
  const simple = fc.constantFrom(
    'ls -l',
    'make test',
    'rm -r out',
    'git push',
    'cat a > b',
    'sed -i p a',
    'echo "a; b"',
  );
  const rule = fc.constantFrom(
    'exec',
    'exec(ls *)',
    'exec(make *)',
    'exec(rm *)',
    'exec(git push)',
    'write_file(b)',
  );
  const some = fc.array(rule, { maxLength: 2 });
  const policy = fc.record({ mode, allow: some, ask: some, deny: some });
  const join = fc.constantFrom(
    ...['&&', '||', ';', '|', '&', '\n'].map((operator) => (a, b) => `{ ${a}; } ${operator} { ${b}; }`),
    (a, b) => `if ${a}; then ${b}; fi`,
    (a, b) => `while ${a}; do ${b}; done`,
    (a, b) => `( ${a} ); x=$( ${b} )`,
    (a, b) => `${a}; y="$( ${b} )"`,
  );
  const { line } = fc.letrec((tie) => ({
    line: fc.oneof(
      { maxDepth: 4 },
      simple.map((text) => ({ text, parts: [text] })),
      fc
        .tuple(tie('line'), join, tie('line'))
        .map(([a, by, b]) => ({ text: by(a.text, b.text), parts: [...a.parts, ...b.parts] })),
    ),
  }));

  test('the decision is the strictest of those for its commands', () =>
    fc.assert(
      fc.property(line, policy, ({ text, parts }, rules) => {
        expect(strictness(exec(text, rules))).toBe(
          Math.max(...parts.map((part) => strictness(exec(part, rules)))),
        );
      }),
      seeded,
    ));

  test('a session’s mode, or one more deny or ask rule, never loosens the decision', () =>
    fc.assert(
      fc.property(line, policy, mode, rule, ({ text }, rules, session, added) => {
        const tighter = [
          { mode: [rules.mode, session] },
          { deny: [...rules.deny, added] },
          { ask: [...rules.ask, added] },
        ];
        for (const change of tighter)
          expect(strictness(exec(text, { ...rules, ...change }))).toBeGreaterThanOrEqual(
            strictness(exec(text, rules)),
          );
      }),
      seeded,
    ));

  test('no text after a denied command gets it through, or makes the judging throw', async () => {
    const piece = fc.constantFrom(
      ...'$( ) ` " \' { } ${ (( )) [[ ]] ; | & < > << \\ \n # = * a if do'.split(' '),
      ' ',
    );
    await fc.assert(
      fc.property(fc.string({ unit: piece, maxLength: 20 }), (noise) => {
        expect(exec(`rm a\n${noise}`, { mode: 'allow', deny: ['exec(rm *)'] })).toBe('deny');
      }),
      { ...seeded, numRuns: 5000 },
    );
  });
});
