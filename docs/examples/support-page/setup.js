// Run once, with a tenant admin's key. Prints the key that backend.js needs.
const { TENON_URL = 'http://127.0.0.1:7700', TENON_KEY, PORT = '8080' } = process.env;
const shop = `http://127.0.0.1:${PORT}`;

async function tenon(method, path, body) {
  const headers = { authorization: `Bearer ${TENON_KEY}` };
  const response = await fetch(TENON_URL + path, { method, headers, body: JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

await tenon('PUT', '/v1/tools/list_orders', {
  description: 'List the orders of the customer whom you are talking to.',
  input_schema: { type: 'object', properties: { status: { enum: ['packed', 'shipped'] } } },
  url: `${shop}/functions/list_orders`,
  effect: 'read',
});

await tenon('PUT', '/v1/agents/support', {
  instructions: 'You answer a shop’s customers about their orders. Be brief.',
  tools: ['list_orders'],
  user_tokens: { hide: ['tools', 'reasoning'] },
});

const { allowed_origins } = await tenon('GET', '/v1/settings');
await tenon('PATCH', '/v1/settings', { allowed_origins: [...new Set([...allowed_origins, shop])] });

console.log((await tenon('POST', '/v1/keys', { role: 'service', name: 'shop backend' })).key);
