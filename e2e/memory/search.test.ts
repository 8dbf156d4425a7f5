import { useTenon, wordVector, embedWords, sql } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { found, kept, remember, search, untilEmbedded, withEmbedder } from './recalling.ts';

const tenon = useTenon();
const newUser = async () => (await tenon.tenant()).api.as('ann');
const upload = (api, type, body, query = '') =>
  api.request('POST', `/v1/memories/documents${query}`, body, { 'content-type': type });

describe('text', () => {
  test('ranked search stems and puts rare words first, and keyword search is literal', async () => {
    const ann = await newUser();
    await remember(
      ann,
      'We deployed the billing service',
      'The service is slow',
      'She bought 100% of a_b',
      'CAFÉ menu',
    );
    expect(await search(ann, 'deploying a service')).toMatchObject({
      mode: 'fts',
      notices: [],
      data: [
        { content: 'We deployed the billing service', scope: 'user', metadata: {} },
        { content: 'The service is slow' },
      ],
    });
    expect(await found(ann, 'what did she buy?')).toEqual(['She bought 100% of a_b']);
    expect(await found(ann, 'cafe')).toEqual(['CAFÉ menu']);
    for (const [query, count] of [
      ['0% OF A_', 1],
      ['%', 1],
      ['café', 1],
      ['servic', 2],
      ['deploying', 0],
      ['a.b', 0],
    ])
      expect(await found(ann, query, { mode: 'keyword' }), query).toHaveLength(count);
    for (const query of ['?!', "') or 1=1 --", 'constructor __proto__', '2023-99-99', '\0'])
      expect(await found(ann, query)).toEqual([]);
  });

  test('Chinese, Japanese and Korean words are found inside unspaced text', async () => {
    const ann = await newUser();
    const texts = [
      '周五下午检查数据库备份',
      '我养了一只猫',
      '東京でサーバーを再起動した',
      '서울에서 회의가 있습니다',
      '准备重启Redis集群',
    ];
    await remember(ann, ...texts);
    for (const [query, index] of [
      ['备份', 0],
      ['猫', 1],
      ['ｻｰﾊﾞｰ', 2],
      ['회의', 3],
      ['redis', 4],
    ])
      expect(await found(ann, query, { mode: 'fts' }), query).toEqual([texts[index]]);
    expect(await found(ann, 'redis 备份', { mode: 'fts' })).toHaveLength(2);
    expect(await found(ann, '备份', { mode: 'keyword' })).toEqual([texts[0]]);
  });

  test('a reply is found by its question, across requests and after an edit, and a date picks among equals', async () => {
    const ann = await newUser();
    const [question] = await remember(
      ann,
      { content: 'Which port does it use?', thread: 'a' },
      { content: 'Lunch?', thread: 'b' },
    );
    await remember(
      ann,
      ...['8443', 'Thanks', 'Bye', 'Bye again'].map((content) => ({ content, thread: 'a' })),
    );
    await ann.patch(`/v1/memories/${question}`, { content: 'Which port does the proxy use?' });
    expect(await found(ann, 'proxy port', { limit: 2 })).toEqual(['Which port does the proxy use?', '8443']);

    const days = ['2024-03-05', '2024-07-09', '2025-03-20'];
    await remember(ann, ...days.map((day) => ({ content: 'An outage', at: `${day}T10:00:00Z` })));
    for (const [query, index] of [
      ['outage in March 2024', 0],
      ['outage 7月9日', 1],
      ['outage on 2025-03-20', 2],
    ])
      expect((await search(ann, query)).data[0].at, query).toContain(days[index]);
  });

  test('memories are listed, edited and deleted, and the index keeps nothing of what is gone', async () => {
    const { api, id: tenant } = await tenon.tenant();
    const ann = api.as('ann');
    const ids = await remember(ann, 'likes tea', { content: 'likes rain', metadata: { n: 1 } }, 'likes snow');
    const first = await ann.get('/v1/memories?limit=2');
    expect([...first.data, ...(await kept(ann, `cursor=${first.next_cursor}`))].map(({ id }) => id)).toEqual(
      ids.toReversed(),
    );
    expect(await ann.patch(`/v1/memories/${ids[1]}`, { content: 'likes hail' })).toMatchObject({
      content: 'likes hail',
      metadata: { n: 1 },
    });
    await ann.delete(`/v1/memories/${ids[0]}`);
    expect(await found(ann, 'likes hail')).toEqual(['likes hail', 'likes snow']);
    const terms = await tenon.sql(
      `select term, length(entries) / 4 as n from memory_postings where tenant_id = $1 and term >= 'a' order by 1`,
      [tenant],
    );
    expect(terms).toEqual([
      { term: 'hail', n: 1 },
      { term: 'like', n: 2 },
      { term: 'snow', n: 1 },
    ]);
    expect((await ann.get('/v1/memories/status')).data).toMatchObject([{ scope: 'user', chunks: 2 }]);
  });

  test('a common word ranks the same after adds and deletes whether or not it was searched before', async () => {
    const { api } = await tenon.tenant();
    const [early, late, last] = ['early', 'late', 'last'].map((user) => api.as(user));
    const add = async (user, batch) => {
      const items = Array.from({ length: 800 }, (_, at) => ({
        content: `deploy${' x'.repeat(at % 7)} n${batch}x${at}`,
      }));
      return (await user.post('/v1/memories', { items })).data[0].id;
    };
    const ranking = async (user) =>
      (await search(user, 'deploy')).data.map(({ content, score }) => [content, score]);
    const firsts = [];
    for (const batch of [0, 1, 2, 3, 4]) {
      firsts.push(await Promise.all([early, late, last].map((user) => add(user, batch))));
      await ranking(early);
    }
    expect(await ranking(early)).toEqual(await ranking(late));

    await early.delete(`/v1/memories/${firsts[0][0]}`);
    await last.delete(`/v1/memories/${firsts[0][2]}`);
    expect(await ranking(early)).toEqual(await ranking(last));
    expect(await ranking(early)).not.toEqual(await ranking(late));
  });

  test('concurrent writers to one scope lose nothing', async () => {
    const ann = await newUser();
    const ids = await Promise.all(Array.from({ length: 20 }, (_, n) => remember(ann, `shared item${n}`)));
    await Promise.all(
      ids
        .slice(0, 10)
        .flatMap(([id], n) => [ann.delete(`/v1/memories/${id}`), remember(ann, `shared later${n}`)]),
    );
    expect(await found(ann, 'shared', { limit: 100 })).toHaveLength(20);
  });

  test('a bad request is refused whole, with the field at fault', async () => {
    const ann = await newUser();
    for (const [item, status, field] of [
      [{ content: ' ' }, 400, 'items.1.content'],
      [{ content: 'x', at: 'Tuesday' }, 400, 'items.1.at'],
      [{ content: 'x', at: '0000-01-01T00:00:00Z' }, 400, 'items.1.at'],
      [{ content: 'x', scope: 'group' }, 400, 'group'],
      [{ content: 'x', group: 'ops' }, 403, 'group'],
      [{ content: 'x'.repeat(4_000_001) }, 413, 'items.1.content'],
    ]) {
      const answer = await ann.request('POST', '/v1/memories', { items: [{ content: 'fine' }, item] });
      expect([answer.status, answer.body.error.message]).toEqual([status, expect.stringContaining(field)]);
    }
    expect(await kept(ann)).toEqual([]);
  });
});

describe('documents', () => {
  test('200,000 distinct tokens are kept whole and found by passage, without crowding out other memories', async () => {
    const ann = await newUser();
    const tokens = Array.from({ length: 200_000 }, (_, n) =>
      n % 100 === 0 ? 'common' : `t${String(n).padStart(9, '0')}`,
    );
    const [id] = await remember(ann, tokens.join(' '), `common ${'filler '.repeat(200)}`);
    const [passage] = await found(ann, 't000123456');
    expect(passage).toContain('t000123456');
    expect(passage.length).toBeLessThanOrEqual(1500);
    expect(await found(ann, tokens.slice(5000, 5300).join(' '), { mode: 'keyword' })).toHaveLength(1);
    expect(await found(ann, 'common')).toHaveLength(2);
    expect(await found(ann, 'common', { passages: 3 })).toHaveLength(4);
    expect((await ann.get(`/v1/memories/${id}`)).content === tokens.join(' ')).toBe(true);
  });

  test('text, Markdown, HTML and PDF are added, sent directly or as an uploaded file', async () => {
    const ann = await newUser();
    const stream = 'BT /F1 12 Tf 20 100 Td (Quarterly report) Tj ET';
    const objects = [
      '<</Type/Catalog/Pages 2 0 R>>',
      '<</Type/Pages/Kids[3 0 R]/Count 1>>',
      '<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>',
      `<</Length ${stream.length}>>stream\n${stream}\nendstream`,
      '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
    ];
    const pdf = `%PDF-1.4\n${objects.map((body, n) => `${n + 1} 0 obj\n${body}\nendobj\n`).join('')}trailer\n<</Root 1 0 R>>\n%%EOF`;
    expect(await upload(ann, 'application/pdf', pdf, '?name=q.pdf')).toMatchObject({
      status: 201,
      body: { kind: 'document', content: 'Quarterly report', metadata: { name: 'q.pdf' } },
    });
    await upload(ann, 'text/html', '<script>secret()</script><p>Rotate <b>keys</b></p>');
    await upload(ann, 'text/markdown', Buffer.from('\uFEFF# Runbook\r\n\r\nDrain first\r\n', 'utf16le'));
    await upload(ann, 'text/plain; charset=windows-1252', Buffer.from('Café notes', 'latin1'));
    const file = await ann.post('/v1/files?name=notes.txt', 'Plain notes', { 'content-type': 'text/plain' });
    await ann.post('/v1/memories/documents', { file_id: file.id });
    expect((await found(ann, 'reports rotation runbook notes secret')).toSorted()).toEqual([
      '# Runbook\n\nDrain first',
      'Café notes',
      'Plain notes',
      'Quarterly report',
      'Rotate **keys**',
    ]);

    expect((await ann.as('bob').request('POST', '/v1/memories/documents', { file_id: file.id })).status).toBe(
      404,
    );
    for (const [type, body] of [
      ['application/pdf', 'broken'],
      ['image/png', 'x'],
      ['text/plain', ' '],
      ['text/plain', Buffer.from('Café', 'latin1')],
      ['nonsense', 'x'],
    ])
      expect((await upload(ann, type, body)).status, type).toBeOneOf([400, 415]);
  });
});

describe('vectors', () => {
  const synonyms = (width) => (texts) =>
    texts.map((text) => wordVector(text.replace('automobile', 'car'), width));

  async function embedding(embedder = synonyms(64)) {
    const tenant = await tenon.tenant(withEmbedder);
    tenant.model.embedder = embedder;
    await tenant.admin.patch('/v1/settings', { models: { embedding: 'main:vec' } });
    return { ...tenant, ann: tenant.api.as('ann') };
  }

  test('hybrid search finds by meaning and by word; texts are embedded in batches and only once', async () => {
    const { ann, model } = await embedding();
    await remember(ann, 'red car', 'green tea', 'green tea', 'running shoes');
    await untilEmbedded(ann);
    await remember(ann, 'red car');
    await untilEmbedded(ann);
    expect(model.embedded).toEqual([['red car', 'green tea', 'running shoes']]);
    expect(await found(ann, 'automobile', { mode: 'fts' })).toEqual([]);
    expect(await found(ann, 'automobile', { mode: 'vector', limit: 2 })).toEqual(['red car', 'red car']);
    expect((await search(ann, 'automobile')).mode).toBe('hybrid');
    expect(model.embedded).toHaveLength(2);
    expect((await found(ann, 'automobile runs', { limit: 3 })).toSorted()).toEqual([
      'red car',
      'red car',
      'running shoes',
    ]);
  });

  test('while the embedder is down, saving works and search says that it used text; the backlog is filled later', async () => {
    const { ann, model } = await embedding(() => ({ status: 401 }));
    await remember(ann, 'red car', 'green tea');
    for (const mode of ['hybrid', 'vector']) {
      expect(await search(ann, 'car', { mode })).toMatchObject({
        mode: 'fts',
        data: [{ content: 'red car' }],
        notices: [expect.stringContaining('text alone')],
      });
    }
    await expect
      .poll(async () => (await ann.get('/v1/memories/status')).data)
      .toMatchObject([{ unembedded: 2, embedding_error: expect.any(String) }]);
    model.embedder = () => new Promise(() => {});
    expect((await search(ann, 'car')).notices).toEqual([expect.stringContaining('did not answer')]);
    model.embedder = synonyms(64);
    await tenon.restart();
    await untilEmbedded(ann);
    expect(await search(ann, 'automobile', { limit: 1 })).toMatchObject({
      mode: 'hybrid',
      notices: [],
      data: [{ content: 'red car' }],
    });
  });

  test('another model, of the same width or another, re-embeds everything and is never compared with the old', async () => {
    const { ann, admin, model } = await embedding();
    await remember(ann, 'red car', 'green tea');
    await untilEmbedded(ann);
    const release = Promise.withResolvers();
    model.embedder = async (texts, body) => {
      expect(body.dimensions).toBeUndefined();
      if (texts.length > 1) await release.promise;
      return synonyms(64)(texts).map((vector) => vector.toReversed());
    };
    await admin.patch('/v1/settings', { models: { embedding: 'main:other' } });
    expect(await search(ann, 'automobile')).toMatchObject({
      data: [],
      notices: [expect.stringContaining('not embedded yet')],
    });
    release.resolve();
    await untilEmbedded(ann);
    expect(await found(ann, 'automobile', { limit: 1 })).toEqual(['red car']);

    // The provider changes what the same name stands for.
    model.embedder = synonyms(3072);
    await expect.poll(() => found(ann, 'an automobile', { mode: 'vector', limit: 1 })).toEqual(['red car']);
    expect((await ann.get('/v1/memories/status')).data).toMatchObject([
      { embedding_model: 'main:other/3072' },
    ]);
  });

  test('a text that the provider refuses does not hold up the rest', async () => {
    const refuses = (text) => text.includes('poison') || text.length > 500;
    const { ann } = await embedding((texts, body) =>
      texts.some(refuses) ? { status: 400 } : embedWords(texts, body),
    );
    await remember(ann, 'poison', 'long '.repeat(200), 'green tea');
    await untilEmbedded(ann);
    expect(await found(ann, 'tea', { mode: 'vector' })).toEqual(['green tea', 'long '.repeat(200)]);
  });

  test('a small scope beside a large one gets its exact neighbours, and so does the large one', async () => {
    const vectorOf = (text) =>
      Array.from({ length: 48 }, (_, at) => Math.sin(Number(text) * (at + 1.37) ** 2));
    const cosine = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0) / Math.hypot(...b);
    const { ann, api } = await embedding((texts) => texts.map(vectorOf));
    const numbers = Array.from({ length: 2030 }, (_, n) => String(n + 1));
    for (const from of [0, 1000]) await remember(ann, ...numbers.slice(from, from + 1000));
    await remember(api.as('bob'), ...numbers.slice(2000));
    for (const [user, own] of [
      [ann, numbers.slice(0, 2000)],
      [api.as('bob'), numbers.slice(2000)],
    ]) {
      await untilEmbedded(user);
      const exact = own
        .map((text) => [text, cosine(vectorOf('0.5'), vectorOf(text))])
        .toSorted((a, b) => b[1] - a[1]);
      expect(await found(user, '0.5', { mode: 'vector' })).toEqual(exact.slice(0, 10).map(([text]) => text));
    }
  });
});

describe('tables', () => {
  test('the large ones are partitioned by tenant, and every partition has its indexes', async () => {
    const tables = await tenon.sql(`
      select relname as name, pg_get_partkeydef(oid) as key,
        (select count(*)::int from pg_index where indrelid = (c.relname || '_7')::regclass and indisvalid) as indexes
      from pg_class c where relkind = 'p' and relname like 'memor%' order by 1`);
    expect(tables).toEqual(
      Object.entries({ memories: 6, memory_chunks: 3, memory_postings: 1, memory_vectors: 2 }).map(
        ([name, indexes]) => ({ name, key: 'HASH (tenant_id)', indexes }),
      ),
    );
  });

  test('under row-level security, a term is looked up in the index and not filtered from a scan', async () => {
    const { api, id } = await tenon.tenant();
    await remember(api, ...Array.from({ length: 500 }, (_, n) => `note${n}`));
    const plan = await sql(
      tenon.postgres.service,
      `select enter_call('${id}', '{team}');
       explain (analyze) select entries from memory_postings where tenant_id = '${id}' and owner = 'team' and term = 'note7'`,
    );
    const text = plan.map((row) => row['QUERY PLAN']).join('\n');
    expect(text).toMatch(/Index Cond: .*term = 'note7'/);
    expect(text).not.toContain('Rows Removed');
  });
});
