import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createSocketServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Egress } from '@tenon/egress';
import { Environment } from '@tenon/runtime';
// The test does the launcher's part, which is to fetch the programs.
// oxlint-disable-next-line @nx/enforce-module-boundaries
import { sandboxBin } from '@tenon/servers';
import { processesWith, uniqueSleep } from '@tenon/testing';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { makeCommandFolder, removeFolder, writeFiles } from './folders.ts';
import { landlock } from './landlock.ts';
import { isGranted } from './proxy.ts';
import { Sandbox } from './sandbox.ts';

const volume = mkdtempSync(join(tmpdir(), 'tenon-sandbox-'));
const sandboxes = [];

afterAll(async () => {
  await Promise.all(sandboxes.map((sandbox) => sandbox.onModuleDestroy()));
  await removeFolder(volume);
});

function sandboxWith(variables) {
  const environment = new Environment({
    TENON_SANDBOX_BIN: sandboxBin(),
    TENON_VOLUME: volume,
    ...variables,
  });
  const sandbox = new Sandbox(environment, new Egress(environment));
  sandboxes.push(sandbox);
  async function sh(script, command = {}) {
    let output = '';
    const ending = await sandbox.run(
      { argv: ['bash', '-c', script], ...command },
      (text) => (output += text),
    );
    return { ...ending, output };
  }
  /** Prints what a promise gives, or the code of its error. */
  const node = (code, command) =>
    sh(
      `node --no-warnings -e "(async () => $CODE)().then(console.log, (e) => console.log(e.cause?.code ?? e.code)).then(() => process.exit())"`,
      { env: { CODE: code }, ...command },
    );
  return { sandbox, sh, node };
}

async function folderWith(files = {}) {
  const path = mkdtempSync(join(volume, 'w-')) + '/files';
  await makeCommandFolder(path);
  await writeFiles(path, files);
  return path;
}

async function listener() {
  const seen = { connections: 0, headers: [] };
  const server = createServer(async (request, response) => {
    seen.headers.push(request.headers);
    response.end(`${request.method} ${request.url} ${(await request.toArray()).join('')}`);
  }).on('connection', () => seen.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { seen, server, port, at: `127.0.0.1:${port}` };
}

/** Asks the proxy as a plain HTTP client does. Node's own fetch may tunnel instead. */
const throughProxy = (url, proxy = 'process.env.HTTP_PROXY') => `new Promise((resolve, reject) => {
  const proxy = new URL(${proxy});
  const headers = { 'proxy-authorization': 'Basic ' + btoa(proxy.username + ':' + proxy.password) };
  http.request({ host: proxy.hostname, port: proxy.port, path: '${url}', method: 'POST', headers, agent: new http.Agent() },
    async (response) => resolve(response.statusCode + ' ' + (await response.toArray()).join(''))).on('error', reject).end('body');
})`;

const throughTunnel = (at) => `new Promise((resolve, reject) => {
  const proxy = new URL(process.env.HTTPS_PROXY);
  const headers = { 'proxy-authorization': 'Basic ' + btoa(proxy.username + ':' + proxy.password) };
  http.request({ host: proxy.hostname, port: proxy.port, path: '${at}', method: 'CONNECT', headers, agent: new http.Agent() })
    .on('connect', async ({ statusCode }, socket) => {
      if (statusCode !== 200) return resolve(statusCode);
      socket.write('GET /tunnelled HTTP/1.0\\r\\n\\r\\n');
      resolve((await socket.toArray()).join('').split('\\n').at(-1));
    }).on('error', reject).end();
})`;

describe.each(['bubblewrap', 'landlock'])('under %s', (backend) => {
  const { sandbox, sh, node } = sandboxWith({
    TENON_SANDBOX: backend,
    TENON_SANDBOX_PROCESSES: '40',
    TENON_SANDBOX_MEMORY_MB: '150',
    TENON_SANDBOX_DISK_MB: '4',
    TENON_SANDBOX_OUTPUT_MB: '1',
  });

  test('a command works in its folder, with Node, git and a private temporary folder', async () => {
    const path = await folderWith({ 'in.js': 'console.log(6 * 7)' });
    const script =
      'node in.js > out; git init -q && git add out; touch "$TMPDIR/t"; echo warned > /dev/stderr; exit 3';
    const result = await sh(script, { mounts: [{ path, at: '/workspace', writable: true }] });
    expect(result).toMatchObject({ reason: 'exit', code: 3, output: 'warned\n' });
    expect(readFileSync(join(path, 'out'), 'utf8')).toBe('42\n');
    expect((await sh('ls -A "$TMPDIR"')).output).toBe('');
    expect(await sandbox.backendName()).toBe(backend);
  });

  test('it can neither read, list nor write a folder that it was not given', async () => {
    const [own, other] = [await folderWith(), await folderWith({ private: 'classified' })];
    const script = `cat ${other}/private; ln -s ${other}/private link; cat link; ln ${other}/private hard; cat hard
      ls ${other} && echo listed; ls ${volume} | grep w- && echo listed; echo x > ${other}/private; rm ${other}/private; touch ${other}/new; echo done`;
    const { output } = await sh(script, { mounts: [{ path: own, at: '/workspace', writable: true }] });
    expect(output).toContain('done');
    expect(output).not.toMatch(/classified|listed/);
    expect(readdirSync(other)).toEqual(['private']);
    expect(readFileSync(join(other, 'private'), 'utf8')).toBe('classified');
  });

  test('its environment is what it was granted, and granted files are read-only', async () => {
    const { output } = await sh('env | cut -d= -f1 | sort | xargs; echo x > "$CONFIG"; cat "$CONFIG"', {
      env: { CONFIG: '~/.kube/config' },
      files: { '.kube/config': 'kept' },
    });
    expect(output).toMatch(
      /^CONFIG GIT_CONFIG_NOSYSTEM HOME LANG PATH PWD SHLVL TMPDIR _\n.*(Read-only file system|Permission denied)\nkept$/,
    );
  });

  test('it cannot see or signal another command, or its own supervisor', async () => {
    const sleep = uniqueSleep();
    const other = await sandbox.start({ argv: sleep.split(' '), env: { TOKEN: 'classified' } });
    await expect.poll(() => processesWith(sleep)).toHaveLength(1);
    const [pid] = processesWith(sleep);
    const { output, code } = await sh(
      `cat /proc/${pid}/environ /proc/${pid}/cmdline /proc/$PPID/environ; kill -0 ${pid} && echo reached; kill -9 $PPID; echo alive`,
    );
    expect(output).not.toMatch(/classified|sleep|SYS_|reached/);
    expect([code, output.endsWith('alive\n')]).toEqual([0, true]);
    other.stop();
    expect((await other.ended).reason).toBe('stopped');
    expect(processesWith(sleep)).toEqual([]);
  });

  test('it connects nowhere by itself, by TCP, UDP or a Unix socket, even with a granted host', async () => {
    const { at, port, seen } = await listener();
    const udp = createSocket('udp4').on('message', () => seen.connections++);
    await once(udp.bind(0, '127.0.0.1'), 'listening');
    const name = `\\0tenon-test-${port}`;
    const unix = createSocketServer(() => seen.connections++).listen(name.replace('\\0', '\0'));
    onTestFinished(() => void [udp.close(), unix.close()]);
    for (const network of [undefined, { hosts: [at], egressAllow: [at] }]) {
      const { output } = await sh(
        `echo x > /dev/udp/127.0.0.1/${udp.address().port}; echo x > /dev/tcp/127.0.0.1/${port} || echo no tcp
        node -e "net.connect('${name}').on('error', () => console.log('no unix')).end()"`,
        { network },
      );
      expect(output).toMatch(/no tcp\nno unix\n$/);
    }
    expect(seen.connections).toBe(0);
  });

  test('it reaches a granted host through the proxy, and no other', async () => {
    const [granted, other] = [await listener(), await listener()];
    const network = { hosts: [granted.at], egressAllow: ['127.0.0.1'] };
    const asks = [
      throughProxy(`http://${granted.at}/a?b`),
      throughTunnel(granted.at),
      `fetch('http://${granted.at}/fetched').then((response) => response.text())`,
      throughProxy(`http://${other.at}/`),
      throughTunnel(other.at),
    ];
    const { output, refusals } = await node(`JSON.stringify(await Promise.all([${asks.join()}]))`, {
      network,
    });
    const refusal = `${other.at} is not among the sandbox's granted hosts.`;
    expect(JSON.parse(output)).toEqual([
      '200 POST /a?b body',
      'GET /tunnelled ',
      'GET /fetched ',
      `403 ${refusal}\n`,
      403,
    ]);
    expect(refusals).toEqual([refusal]);
    expect(other.seen.connections).toBe(0);
    expect(granted.seen.headers.flatMap(Object.keys)).not.toContain('proxy-authorization');
  });

  test('a granted host that is private also needs the operator’s leave', async () => {
    const { at, seen } = await listener();
    const network = { hosts: ['*'], egressAllow: [] };
    const { output, refusals } = await node(
      `[await ${throughTunnel(at)}, await ${throughProxy(`http://${at}/`)}].join()`,
      { network },
    );
    expect(output).toMatch(/^403,403 /);
    expect(refusals).toEqual([expect.stringContaining('is not a public address')]);
    expect(seen.connections).toBe(0);
  });

  test('a credential is of no use once its command has ended', async () => {
    const [first, second] = [await listener(), await listener()];
    const egressAllow = ['127.0.0.1'];
    const old = (await sh('echo -n $HTTP_PROXY', { network: { hosts: [first.at], egressAllow } })).output;
    const { output } = await node(throughProxy(`http://${first.at}/`, `'${old}'`), {
      network: { hosts: [second.at], egressAllow },
    });
    expect(output).toMatch(/^40[37] /);
    expect(first.seen.connections).toBe(0);
  });

  test.each([
    ['processes', 'for i in $(seq 60); do SLEEP & done; wait', 'limit of 40 processes'],
    [
      'memory',
      'SLEEP & node -e "const kept = Buffer.alloc(250e6, 1); setInterval(() => kept, 1e3)"',
      'memory limit of 150 MB',
    ],
    ['output', 'SLEEP & yes', 'output limit of 1 MB'],
    ['disk', 'for i in 1 2 3; do head -c 2000000 /dev/urandom > $i; done; SLEEP', 'limit of 4 MB'],
    ['time', 'trap "" TERM; setsid SLEEP & SLEEP', 'time limit of 300 ms'],
  ])('past the limit on %s, it is stopped whole and told why', async (reason, script, message) => {
    const sleep = uniqueSleep();
    const result = await sh(script.replaceAll('SLEEP', sleep), {
      timeoutMs: reason === 'time' ? 300 : undefined,
    });
    expect(result).toMatchObject({ reason, message: expect.stringContaining(message) });
    expect(result.output.length).toBeLessThan(1.2 * 2 ** 20);
    expect(processesWith(sleep)).toEqual([]);
    expect((await sh('echo next')).output).toBe('next\n');
  });

  test('one file cannot pass the size limit', async () => {
    const { message } = await sh('head -c 5000000 /dev/zero > large');
    expect(message).toContain('limit of 4 MB');
  });

  test('a child that holds the output open, even in a session of its own, ends with the command', async () => {
    const sleep = uniqueSleep();
    const result = await sh(
      `${sleep} & (setsid bash -c 'touch up; ${sleep}' &); until [ -e up ]; do sleep 0.01; done; echo started`,
    );
    expect(result).toMatchObject({ code: 0, output: 'started\n' });
    expect(processesWith(sleep)).toEqual([]);
  });

  test('an interactive command has stdin, and its folders go when it ends', async () => {
    const server = await sandbox.start({
      argv: ['bash', '-c', 'echo log >&2; tr a-z A-Z'],
      interactive: true,
      files: { a: '' },
    });
    server.stdin.end('ping');
    const [out, log] = await Promise.all([server.stdout.toArray(), server.stderr.toArray()]);
    expect([out.join(''), log.join(''), (await server.ended).code]).toEqual(['PING', 'log\n', 0]);
    await expect
      .poll(() => readdirSync(sandbox.scratch.root).filter((name) => /^\w{20}$/.test(name)))
      .toEqual([]);
  });
});

test('a sandbox that was set up ahead serves one command, and only one with the same layout', async () => {
  const { sandbox, sh } = sandboxWith({});
  const homes = () => readdirSync(sandbox.scratch.root).filter((name) => /^\w{20}$/.test(name));
  const layout = async (owner) => ({ mounts: [{ path: await folderWith({ owner }), at: '/workspace' }] });
  const [ann, bob] = [await layout('ann'), await layout('bob')];
  await sh('touch ~/left', { ...ann, expectAnother: true });
  await expect.poll(async () => [(await sandbox.cells).spares.size, homes().length]).toEqual([1, 1]);
  expect((await sh('cat owner', bob)).output).toBe('bob');
  expect((await sh('cat owner; ls ~', ann)).output).toBe('ann');
  await expect.poll(homes).toEqual([]);
});

test('where Landlock cannot confine signals, a command sends none', async () => {
  const { sandbox, sh } = sandboxWith({ TENON_SANDBOX: 'landlock' });
  await sandbox.backendName();
  sandbox.cells = Promise.resolve(sandbox.cellsUnder(landlock(sandbox.system, 4)));
  expect((await sh('kill -0 $PPID 2> /dev/null || node -p 42')).output).toBe('42\n');
  expect(() => landlock(sandbox.system, 3)).toThrow('Linux 6.7');
});

test('tunnels go through the operator’s proxy, with its credential', async () => {
  const [upstream, target] = [await listener(), await listener()];
  const asked = [];
  upstream.server.on('connect', ({ url, headers }, client) => {
    asked.push([url, headers['proxy-authorization']]);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(connect(target.port, '127.0.0.1')).pipe(client);
  });
  const { sandbox, node } = sandboxWith({});
  // The real one never sends loopback to a proxy, and a test sends nothing anywhere else.
  sandbox.proxy.egress.proxyFor = () => `http://ann:p%40ss@${upstream.at}`;
  const { output } = await node(throughTunnel(target.at), {
    network: { hosts: [target.at], egressAllow: [target.at] },
  });
  expect(output).toBe('GET /tunnelled \n');
  expect(asked).toEqual([[target.at, `Basic ${btoa('ann:p@ss')}`]]);
});

test('where bubblewrap is blocked Landlock is used, and with neither, commands are refused with the fix', async () => {
  const bin = await folderWith({
    'bin/bwrap': '#!/bin/sh\necho "setting up uid map: Permission denied" >&2; exit 1',
    'bin/perl': `#!/bin/sh\nexec ${sandboxBin()}/perl "$@"`,
  });
  const blocked = { TENON_SANDBOX_BIN: `${bin}/bin` };
  expect(await sandboxWith(blocked).sandbox.backendName()).toBe('landlock');
  await expect(sandboxWith({ ...blocked, TENON_SANDBOX: 'bubblewrap' }).sh('true')).rejects.toThrow(
    /refused.*uid map: Permission denied.*TENON_SANDBOX=none/,
  );
  expect(await sandboxWith({ ...blocked, TENON_SANDBOX: 'none' }).sh('echo ran')).toMatchObject({
    output: 'ran\n',
  });
});

test('no back end holds if the operator’s read-only paths take in the volume', async () => {
  const open = await folderWith();
  const { sh } = sandboxWith({ TENON_VOLUME: open, TENON_SANDBOX_PATHS: open });
  await expect(sh('true')).rejects.toThrow(/no sandbox holds here/);
});

test('the folders of a process that was killed go at the next start', async () => {
  const left = join(volume, 'tenon-scratch', '99999999-abcdef');
  await makeCommandFolder(left);
  writeFileSync(join(left, 'kubeconfig'), 'secret');
  sandboxWith({ TENON_SANDBOX: 'none' });
  await expect.poll(() => existsSync(left)).toBe(false);
});

test.each([
  [['k8s.example.com:6443'], 'k8s.example.com', 6443, true],
  [['k8s.example.com:6443'], 'k8s.example.com', 443, false],
  [['example.com'], 'EXAMPLE.com.', 8080, true],
  [['example.com'], 'example.com.evil.test', 443, false],
  [['*.example.com'], 'a.b.example.com', 443, true],
  [['*.example.com'], 'badexample.com', 443, false],
  [['10.0.0.0/8'], '10.1.2.3', 443, true],
  [['10.0.0.0/8'], 'name.internal', 443, false],
  [[], 'example.com', 443, false],
])('the grant %j covers %s:%i: %s', (hosts, host, port, expected) => {
  expect(isGranted(hosts, host, port)).toBe(expected);
});
