/**
 * Runs in the sandbox, in front of chrome-devtools-mcp. Chromium takes no credentials with a proxy's address,
 * so this gives it a relay that adds the sandbox's. Without granted hosts there is no proxy, and no network.
 */
export const browserLauncher: string = String.raw`
const { spawn } = require('node:child_process');
const http = require('node:http');
const { pipeline } = require('node:stream');

const [command, ...args] = process.argv.slice(1);
const launch = (...flags) =>
  spawn(command, [...args, ...flags], { stdio: 'inherit' })
    .on('error', () => process.exit(127))
    .on('exit', (code) => process.exit(code ?? 1));

const proxy = URL.parse(process.env.HTTP_PROXY ?? '');
const onward = ({ method, url: path, headers }) => {
  const credential = { 'proxy-authorization': 'Basic ' + btoa(proxy.username + ':' + proxy.password) };
  const { hostname, port } = proxy;
  return http.request({ hostname, port, method, path, agent: new http.Agent(), headers: { ...headers, ...credential } });
};
const relay = http.createServer((request, response) => {
  const sent = onward(request).on('error', () => response.destroy());
  sent.on('response', (answer) => pipeline(answer, response.writeHead(answer.statusCode, answer.rawHeaders), () => {}));
  request.pipe(sent);
});
relay.on('connect', (request, client) => {
  const sent = onward(request).on('error', () => client.destroy());
  client.on('error', () => sent.destroy());
  sent.end().on('connect', ({ statusCode }, server, head) => {
    client.write(Buffer.concat([Buffer.from('HTTP/1.1 ' + statusCode + ' Tunnel\r\n\r\n'), head]));
    pipeline(client, server, client, () => {});
  });
});

if (!proxy) launch();
else
  relay.listen(0, '127.0.0.1', () =>
    launch('--proxyServer=127.0.0.1:' + relay.address().port, '--chromeArg=--proxy-bypass-list=<-loopback>'),
  );
`;
