import { expect, test } from 'vitest';
import { extractText } from './extract-text.ts';

const extract = (media_type, content, url) =>
  extractText({ media_type, bytes: Buffer.from(content, 'latin1'), url });

test('a page gives its article as Markdown, without scripts or navigation', async () => {
  const paragraph = `<p>${'The backup runs on Friday, after the last deploy. '.repeat(15)}See <a href="/more">more</a>.</p>`;
  const html = `<html><head><title>Backups</title><script>alert(1)</script></head><body><nav>Menu</nav><article><h2>Plan</h2>${paragraph}</article></body></html>`;
  const { title, text } = await extract('text/html', html, 'https://example.com/docs/');
  expect(title).toBe('Backups');
  expect(text).toContain('## Plan');
  expect(text).toContain('[more](https://example.com/more)');
  expect(text).not.toMatch(/alert|Menu/);
});

test('a fragment, a declared charset and a byte order mark are all read', async () => {
  expect((await extract('text/html', '<p>just <b>this</b></p>')).text).toBe('just **this**');
  expect((await extract('text/html', '<meta charset="gbk"><p>\xb1\xb8\xb7\xdd</p>')).text).toBe('备份');
  expect((await extract('text/plain; charset=iso-8859-1', 'caf\xe9')).text).toBe('café');
  expect((await extract('text/markdown', '\xff\xfeh\0i\0')).text).toBe('hi');
});

test('a PDF gives its text', async () => {
  const stream = 'BT /F1 12 Tf 20 100 Td (Quarterly report) Tj ET';
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    '<</Type/Pages/Kids[3 0 R]/Count 1>>',
    '<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>',
    `<</Length ${stream.length}>>stream\n${stream}\nendstream`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
  ];
  const pdf = `%PDF-1.4\n${objects.map((body, n) => `${n + 1} 0 obj\n${body}\nendobj\n`).join('')}trailer\n<</Root 1 0 R>>\n%%EOF`;
  expect((await extract('application/pdf', pdf)).text).toBe('Quarterly report');
});

test('a broken or unknown file is refused with the cause', async () => {
  await expect(extract('application/pdf', 'not a PDF')).rejects.toMatchObject({
    code: 'invalid_request',
    message: expect.stringContaining('PDF'),
  });
  await expect(extract('application/zip', 'PK')).rejects.toThrow('only HTML, PDF and text');
});
