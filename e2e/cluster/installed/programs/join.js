// Runs in a tool pod. Joins as the given tenant, and prints which of the given subjects NATS then refuses.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const { connect, jwtAuthenticator } = createRequire('/opt/tenon/')('nats');
const { tenant, token, subscribe = [], publish = [] } = JSON.parse(process.argv[1] ?? '');

const answer = await fetch(`${process.env.TENON_JOIN_URL}/internal/join`, {
  method: 'POST',
  headers: {
    authorization: `Bearer ${token ?? readFileSync(process.env.TENON_JOIN_TOKEN_FILE ?? '', 'utf8')}`,
    'content-type': 'application/json',
  },
  body: JSON.stringify({ tenant }),
});

/** @type {string[]} */
const refused = [];
if (answer.ok) {
  const { nats_url, credential } = JSON.parse(await answer.text());
  const [jwt, seed] = credential.split(':');
  const nats = await connect({ servers: nats_url, authenticator: jwtAuthenticator(jwt, Buffer.from(seed)) });
  void (async () => {
    for await (const { permissionContext } of nats.status())
      if (permissionContext) refused.push(permissionContext.subject);
  })();
  for (const subject of subscribe) nats.subscribe(subject);
  for (const subject of publish) nats.publish(subject);
  await nats.flush();
  await nats.close();
}
process.on('exit', () => console.log(JSON.stringify({ status: answer.status, refused })));
