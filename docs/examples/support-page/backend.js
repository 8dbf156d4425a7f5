// A shop's backend. It serves the page, mints tokens for its customers, and answers the agent's function calls.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';

const { TENON_URL = 'http://127.0.0.1:7700', TENON_KEY, PORT = '8080' } = process.env;

const orders = [
  { customer: 'customer-1', item: 'Teapot', status: 'shipped' },
  { customer: 'customer-1', item: 'Two cups', status: 'packed' },
  { customer: 'customer-2', item: 'Desk lamp', status: 'shipped' },
];

async function tenon(path, init) {
  const headers = { authorization: `Bearer ${TENON_KEY}` };
  const response = await fetch(TENON_URL + path, { ...init, headers });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

const webhook = new Webhook((await tenon('/v1/signing-secret')).secret);

async function mintToken(url) {
  // This stands for your login: take the customer from your own session, and never from the address.
  const user = url.searchParams.get('customer');
  const body = JSON.stringify({ user, agents: ['support'], context: { currency: 'EUR' } });
  return { tenon_url: TENON_URL, ...(await tenon('/v1/tokens', { method: 'POST', body })) };
}

async function listOrders(request) {
  // Throws unless Tenon signed it. `user` comes from the token, so the model cannot ask for another's orders.
  const { user, input } = webhook.verify(await text(request), request.headers);
  return orders.filter(({ customer, status }) => customer === user && (input.status ?? status) === status);
}

async function answer(request) {
  const url = new URL(request.url, 'http://shop');
  const json = (value) => ['application/json', JSON.stringify(value)];
  if (url.pathname === '/token') return json(await mintToken(url));
  if (url.pathname === '/functions/list_orders') return json(await listOrders(request));
  const [type, file] = url.pathname === '/chat.js' ? ['javascript', 'chat.js'] : ['html', 'index.html'];
  return [`text/${type}; charset=utf-8`, await readFile(new URL(file, import.meta.url))];
}

createServer((request, response) => {
  answer(request).then(
    ([type, body]) => response.writeHead(200, { 'content-type': type }).end(body),
    (error) => response.writeHead(400).end(error.message),
  );
}).listen(Number(PORT), '127.0.0.1', () => console.log(`Open http://127.0.0.1:${PORT}/?customer=customer-1`));
