// What the conformance suite runs as "the client": a user who has Tenon use the suite's server.
import process from 'node:process';

const { TENON_URL, TENON_KEY, MCP_CONFORMANCE_SCENARIO: scenario = '' } = process.env;
const { client_id, client_secret } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');

/** @param {string} method @param {string} path @param {object} [body] */
async function tenon(method, path, body) {
  const headers = { authorization: `Bearer ${TENON_KEY}`, 'x-tenon-user': 'ann' };
  const response = await fetch(TENON_URL + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  console.log(method, path, text);
  return JSON.parse(text);
}

const name = scenario.replace('/', '-');
const server = `/v1/mcp-servers/${name}`;
const oauth = {
  client_id,
  client_secret,
  client_metadata_url: 'https://conformance-test.local/client-metadata.json',
};
await tenon('PUT', server, { url: process.argv.at(-1), ...(scenario.startsWith('auth/') && { oauth }) });

/** Returns whether Tenon asks the user to sign in. */
async function use() {
  const { data = [], error } = await tenon('GET', `${server}/tools`);
  if (error || data.length === 0) return error?.code === 'forbidden';
  const { id } = await tenon('POST', '/v1/sessions', {});
  const call = { tool: data[0].qualified_name, input: { a: 2, b: 3 }, wait: true };
  const run = await tenon('POST', `/v1/sessions/${id}/tool-runs`, call);
  return run.error?.message.includes('sign in');
}

// Tenon never starts an authorization by itself. This user tries twice.
for (let tries = 0; (await use()) && tries < 2; tries++) {
  const { authorization_url } = await tenon('POST', `${server}/authorization`);
  if (!authorization_url) break;
  console.log(await (await fetch(authorization_url)).text());
}
await fetch(TENON_URL + server, { method: 'DELETE', headers: { authorization: `Bearer ${TENON_KEY}` } });
