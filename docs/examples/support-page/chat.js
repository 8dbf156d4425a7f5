// The page holds no key. It gets a user token from its own backend, and then talks to Tenon directly.
const log = document.querySelector('[role=log]');
const form = document.querySelector('form');
let grant;
let session;

async function post(path, body) {
  if (!grant || Date.parse(grant.expires_at) < Date.now() + 300_000) {
    const minted = await fetch(`/token${location.search}`, { method: 'POST' });
    if (!minted.ok) throw new Error(await minted.text());
    grant = await minted.json();
  }
  const headers = { authorization: `Bearer ${grant.token}` };
  const response = await fetch(grant.tenon_url + path, {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

/** EventSource can send neither a POST nor a header. Each event is one line of JSON after "data: ". */
async function* eventsOf(response) {
  let unread = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (unread + text).split('\n');
    unread = lines.pop();
    for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice(6));
  }
}

function show(className, textContent) {
  return log.appendChild(Object.assign(document.createElement('p'), { className, textContent }));
}

async function ask(input) {
  session ??= await (await post('/v1/sessions', { agent: 'support' })).json();
  const response = await post(`/v1/sessions/${session.id}/runs`, { input, stream: true });
  const answer = show('agent', '');
  for await (const { type, data, error } of eventsOf(response)) {
    if (type === 'message.delta') answer.append(data.text);
    if (type === 'message.reset') answer.textContent = '';
    if (type === 'run.completed') answer.textContent = data.output;
    if (type === 'run.failed' || type === 'error') throw new Error((error ?? data.error).message);
  }
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  const input = form.question.value;
  form.reset();
  show('customer', input);
  ask(input).catch((error) => show('problem', error.message));
});
