import { once } from 'node:events';
import { createServer } from 'node:http';
import { parseHostRule } from '@tenon/contracts';
import { Environment } from '@tenon/runtime';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Egress } from './egress.ts';
import { isPublic, refusal } from './policy.ts';

describe('judging an address', () => {
  const judge = (address, rules = [], { host = address, port = 443, own = [] } = {}) =>
    refusal({ allowed: rules.map(parseHostRule), own }, { host, port, address });

  test.each(
    '127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 224.0.0.1 :: ::1 ::7f00:1 fe80::1 fd00::1 64:ff9b::a00:1 2002:a00:1::'.split(
      ' ',
    ),
  )('%s is not public', (address) => expect(judge(address)).toContain('TENON_EGRESS_ALLOW'));

  test('public addresses need no rule', () => {
    expect(['8.8.8.8', '2606:4700::1'].map((address) => judge(address))).toEqual([undefined, undefined]);
  });

  test('an IPv4 address is judged the same when written as IPv6', async () => {
    const agree = fc.property(fc.ipV4(), (address) => {
      expect(isPublic(`::ffff:${address}`)).toBe(isPublic(address));
    });
    await fc.assert(agree, { seed: 1, numRuns: 500 });
  });

  test.each([
    ['10.0.0.0/8', true],
    ['10.0.0.0/8:443', true],
    ['10.0.0.0/8:80', false],
    ['10.1.2.3', true],
    ['10.1.2.4', false],
    ['DB.internal:443', true],
    ['*.internal', true],
    ['b.internal', false],
    ['[fd00::/8]:443', false],
  ])('the rule %s opens db.internal:443 at 10.1.2.3: %s', (rule, opens) => {
    expect(judge('10.1.2.3', [rule], { host: 'db.internal' }) === undefined).toBe(opens);
  });

  test.each(['127.0.0.1', '127.9.9.9', '0.0.0.0', '::1', '::ffff:127.0.0.1'])(
    'no rule opens Tenon’s own server at %s',
    (address) => {
      expect(
        judge(address, ['0.0.0.0/0', '::/0'], { port: 5432, own: [{ address: '127.0.0.1', port: 5432 }] }),
      ).toContain('own servers');
    },
  );
});

describe('the guarded fetch', () => {
  async function listener(answer = (_request, response) => response.end('reached')) {
    const server = createServer(answer).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const seen = { host: `127.0.0.1:${server.address().port}`, port: server.address().port, connections: 0 };
    server.on('connection', () => seen.connections++);
    onTestFinished(() => server.close().closeAllConnections());
    return seen;
  }
  const guard = (variables = {}) => new Egress(new Environment(variables));

  test('one tenant’s open connection does not serve another that may not reach the host', async () => {
    const [egress, { host }] = [guard(), await listener()];
    expect(await (await egress.fetch([host], `http://${host}`)).text()).toBe('reached');
    await expect(egress.fetch([], `http://${host}`)).rejects.toMatchObject({ code: 'egress_refused' });
  });

  test('a name is judged by the address that it resolves to, and each redirect is judged again', async () => {
    const hidden = await listener();
    const open = await listener((_request, response) =>
      response.writeHead(302, { location: `http://${hidden.host}` }).end(),
    );
    const egress = guard({ TENON_EGRESS_ALLOW: ` ${open.host}, other.internal` });
    await expect(egress.fetch([], `http://localhost:${hidden.port}`)).rejects.toMatchObject({
      code: 'egress_refused',
    });
    await expect(egress.fetch([], `http://${open.host}`)).rejects.toMatchObject({ code: 'egress_refused' });
    expect([open.connections, hidden.connections]).toEqual([1, 0]);
  });

  test('the operator’s proxy applies to all but loopback and NO_PROXY', () => {
    const egress = guard({ HTTPS_PROXY: 'proxy.corp:3128', NO_PROXY: '.corp, 10.0.0.0/8' });
    const proxied = (url) => egress.proxyFor(new URL(url));
    expect(proxied('https://api.example.com')).toBe('http://proxy.corp:3128');
    expect(
      [
        'https://git.corp',
        'https://10.1.1.1',
        'https://127.0.0.1',
        'https://localhost',
        'http://api.example.com',
      ].filter(proxied),
    ).toEqual([]);
  });

  test('through a proxy, the destination is still judged', async () => {
    const asked = [];
    const proxy = await listener((request, response) => response.end(String(asked.push(request.url))));
    const target = await listener();
    const egress = guard();
    // Loopback is never proxied by itself, and a test may aim at nothing else.
    egress.proxyFor = () => `http://${proxy.host}`;
    await expect(egress.fetch([], `http://${target.host}/a`)).rejects.toMatchObject({
      code: 'egress_refused',
    });
    await (await egress.fetch([target.host], `http://${target.host}/b`)).text();
    expect([asked, target.connections]).toEqual([[`http://${target.host}/b`], 0]);
  });
});
