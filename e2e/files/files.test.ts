import { randomBytes } from 'node:crypto';
import { steps, useSharedTenon } from '@tenon/testing';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';

const tenon = useSharedTenon();
const MiB = 1024 * 1024;

const picture = (width, height) =>
  sharp({ create: { width, height, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
const upload = (api, name, body, headers) =>
  api.post(`/v1/files?name=${encodeURIComponent(name)}`, body, headers);
const attach = ({ id }) => ({ type: 'file', file_id: id });
const bytesOf = async (response) => Buffer.from(await response.arrayBuffer());

function sendForm(api, ...files) {
  const body = new FormData();
  body.append('purpose', 'user_data');
  for (const file of files) body.append('file', file);
  return fetch(`${api.url}/v1/files`, {
    method: 'POST',
    body,
    headers: { authorization: `Bearer ${api.key}` },
  });
}

/** The images in a provider's request, in either protocol. */
function imagesIn(body) {
  const found = JSON.stringify(body).matchAll(/(?:;base64,|"data":")([\w+/=]{40,})/g);
  return Promise.all([...found].map(([, data]) => sharp(Buffer.from(data, 'base64')).metadata()));
}

test('an upload comes back byte for byte, is listed, and is gone once deleted', async () => {
  const ann = (await tenon.tenant()).api.as('ann');
  const content = randomBytes(70_000);
  const file = await upload(ann, 'report.pdf', content, {
    'content-type': 'application/x-www-form-urlencoded',
  });
  expect(file).toMatchObject({
    name: 'report.pdf',
    media_type: 'application/pdf',
    size: 70_000,
    user: 'ann',
  });
  expect((await bytesOf(await ann.send('GET', `/v1/files/${file.id}`))).equals(content)).toBe(true);
  expect(await ann.get(`/v1/files/${file.id}/metadata`)).toEqual(file);
  expect((await ann.get('/v1/files')).data).toEqual([file]);

  await ann.delete(`/v1/files/${file.id}`);
  expect((await ann.request('GET', `/v1/files/${file.id}`)).status).toBe(404);
});

test('a form may hold one file of up to 20 MiB', async () => {
  const { api } = await tenon.tenant();
  const content = randomBytes(20 * MiB);
  const file = await (await sendForm(api, new File([content], '季度 报告.bin'))).json();
  expect(file).toMatchObject({ name: '季度 报告.bin', size: 20 * MiB });
  expect((await bytesOf(await api.send('GET', `/v1/files/${file.id}`))).equals(content)).toBe(true);

  const tooLarge = Buffer.alloc(20 * MiB + 1);
  expect((await sendForm(api, new File([tooLarge], 'a'))).status).toBe(413);
  expect((await api.request('POST', '/v1/files', tooLarge)).status).toBe(413);
  expect((await sendForm(api)).status).toBe(400);
  expect((await sendForm(api, new File(['a'], 'a'), new File(['b'], 'b'))).status).toBe(400);
  expect(
    (await api.request('POST', '/v1/files', 'x', { 'content-type': 'multipart/form-data' })).status,
  ).toBe(400);
  expect((await api.request('POST', '/v1/files')).status).toBe(400);
});

test('a download is never rendered, and its name cannot break a header or leave its folder', async () => {
  const { api } = await tenon.tenant();
  const file = await upload(api, '../..\\a"\r\nSet-Cookie: é\u202E.html', '<h1>Hi</h1>', {
    'content-type': 'text/html',
  });
  expect(file.name).toBe('a"Set-Cookie: é.html');
  expect(Object.fromEntries((await api.request('GET', `/v1/files/${file.id}`)).headers)).toMatchObject({
    'content-disposition': `attachment; filename="a_Set-Cookie_ _.html"; filename*=UTF-8''a%22Set-Cookie%3A%20%C3%A9.html`,
    'content-security-policy': "sandbox; default-src 'none'",
    'x-content-type-options': 'nosniff',
  });
  expect((await upload(api, '..', 'x')).name).toBe('file.txt');
  expect((await upload(api, `${'长'.repeat(300)}.csv`, 'x')).name).toBe(`${'长'.repeat(65)}.csv`);
});

test('an attached file appears in the workspace, beside any namesake and never over it', async () => {
  const script = steps(
    ({ userTexts }) => {
      const path = userTexts
        .join()
        .match(/(?<=at ")uploads[^"]+/g)
        .at(-1);
      return { calls: [{ name: 'read_file', input: { path } }] };
    },
    ({ results }) => results[0],
  );
  const { api } = await tenon.tenant({ script });
  const session = await api.session();
  const [first, second] = [await upload(api, 'data.csv', 'a,b'), await upload(api, 'data.csv', 'c,d')];

  expect((await api.ask(session, [{ type: 'text', text: 'Read it.' }, attach(first)])).output).toBe('a,b');
  expect((await api.ask(session, [attach(second)])).output).toBe('c,d');
  expect((await api.ask(session, [attach(first)])).output).toBe('a,b');
  expect((await api.tool(session, 'list_files', { path: 'uploads' })).output.match(/data\S*/g)).toEqual([
    'data-2.csv',
    'data.csv',
  ]);
  expect((await api.events(session, 'message.user'))[0].data).toMatchObject({
    text: 'Read it.',
    files: [{ file_id: first.id, name: 'data.csv', size: 3 }],
  });
});

test('another user’s file cannot be attached, and a member’s own can be in a group’s session', async () => {
  const { api, admin } = await tenon.tenant();
  await admin.put('/v1/users/ann', { groups: ['ops'] });
  const [ann, bob] = [api.as('ann'), api.as('bob')];
  const file = await upload(ann, 'notes.txt', 'Ann’s');

  const session = await bob.session();
  expect((await bob.request('POST', `/v1/sessions/${session}/runs`, { input: [attach(file)] })).status).toBe(
    404,
  );
  expect(await bob.events(session)).toEqual([]);

  const shared = await ann.session({ group: 'ops' });
  await ann.ask(shared, [attach(file)]);
  expect((await ann.tool(shared, 'read_file', { path: 'uploads/notes.txt' })).output).toBe('Ann’s');
});

describe.each(['openai', 'anthropic'])('a vision model over the %s protocol', (protocol) => {
  test('sees an attached image and one that read_file shows, both scaled down', async () => {
    const seen = [];
    const script = async ({ body, index }) => {
      seen.push((await imagesIn(body)).map(({ width, height }) => `${width}x${height}`));
      return index === 0 ? { calls: [{ name: 'read_file', input: { path: 'uploads/wide.png' } }] } : 'Red.';
    };
    const { api } = await tenon.tenant({ protocol, script, model: { vision: true } });
    const files = [
      await upload(api, 'wide.png', await picture(4000, 1000)),
      await upload(api, 'small', await picture(30, 20)),
    ];

    const session = await api.session();
    expect((await api.ask(session, files.map(attach))).output).toBe('Red.');
    expect(seen).toEqual([
      ['1568x392', '30x20'],
      ['1568x392', '30x20', '1568x392'],
    ]);
    expect((await api.events(session, 'tool.completed'))[0].data.output).toContain(
      '4000×1000 pixels, shown at 1568×392',
    );
  });
});

test('a broken image is described instead of sent, so the conversation goes on', async () => {
  const script = async ({ body, userTexts }) =>
    `${(await imagesIn(body)).length} images. ${userTexts.join()}`;
  const { api } = await tenon.tenant({ script, model: { vision: true } });
  const session = await api.session();
  const whole = await picture(800, 800);
  const file = await upload(api, 'cut.png', whole.subarray(0, whole.length >> 1));

  expect((await api.ask(session, [attach(file)])).output).toMatch(/^0 images.*The image cannot be read/s);
  expect((await api.tool(session, 'read_file', { path: 'uploads/cut.png' })).error.message).toContain(
    'cannot be read',
  );
});

test('send_file hands a workspace file to the session’s owner, without the tenant’s secrets', async () => {
  const { api, admin } = await tenon.tenant();
  await admin.put('/v1/secrets/db', { value: 'hunter2-hunter2' });
  const ann = api.as('ann');
  const session = await ann.session();
  await ann.tool(session, 'write_file', { path: 'out/report.md', content: '\uFEFF# hunter2-hunter2\r\n' });

  const run = await ann.tool(session, 'send_file', { path: 'out/report.md' });
  const [{ data }] = await ann.events(session, 'file.sent');
  expect(data).toMatchObject({ name: 'report.md', media_type: 'text/markdown' });
  expect(run.output).toContain(data.file_id);
  const path = `/v1/files/${data.file_id}`;
  expect((await bytesOf(await ann.send('GET', path))).toString()).toBe('\uFEFF# [secret db]\r\n');
  expect((await api.as('bob').request('GET', path)).status).toBe(404);

  const failure = async (name) => (await ann.tool(session, 'send_file', { path: name })).error.message;
  expect(await failure('missing.txt')).toBe('"missing.txt": no such file or directory');
  expect(await failure('out')).toContain('a folder');
  expect(await failure('../x')).toContain('outside the workspace');

  await ann.delete(`/v1/sessions/${session}`);
  expect((await ann.request('GET', path)).status).toBe(404);
});
