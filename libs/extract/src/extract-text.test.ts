import { strToU8, zipSync } from 'fflate';
import mime from 'mime';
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

test('text that only quotes a charset is read as UTF-8', async () => {
  const { text } = await extract('text/markdown', 'Use `<meta charset="gbk">` in caf\xc3\xa9.html');
  expect(text).toContain('café');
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

const ooxml = 'http://schemas.openxmlformats.org';

function extractOffice(type, parts: Record<string, string>) {
  const files = Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)]);
  return extractText({
    media_type: mime.getType(type),
    bytes: zipSync(Object.fromEntries(files), { level: 1 }),
  });
}

function extractWord(body) {
  const xml = `<w:document xmlns:w="${ooxml}/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`;
  return extractOffice('docx', { 'word/document.xml': xml });
}

test('a Word document and a presentation give their text', async () => {
  const word = await extractWord(
    '<w:p><w:r><w:t>Backups 备份</w:t></w:r></w:p><w:p><w:r><w:t>Friday</w:t></w:r></w:p>',
  );
  expect(word.text).toBe('Backups 备份\n\nFriday');

  const names = `xmlns:p="${ooxml}/presentationml/2006/main" xmlns:a="${ooxml}/drawingml/2006/main"`;
  const slide = (text) =>
    `<p:sld ${names}><p:cSld><p:spTree><p:sp><p:txBody><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>`;
  const slides = await extractOffice('pptx', {
    'ppt/presentation.xml': `<p:presentation ${names}/>`,
    'ppt/slides/slide1.xml': slide('The plan'),
    'ppt/slides/slide2.xml': slide('The cost'),
  });
  expect(slides.text).toMatch(/The plan[^]+The cost/);
});

test('a workbook gives a table under each sheet’s name, in which empty cells keep their place', async () => {
  const names = `xmlns="${ooxml}/spreadsheetml/2006/main" xmlns:r="${ooxml}/officeDocument/2006/relationships"`;
  const cell = (at, value) => `<c r="${at}"><v>${value}</v></c>`;
  const { text } = await extractOffice('xlsx', {
    'xl/workbook.xml': `<workbook ${names}><sheets><sheet name="Sales" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships xmlns="${ooxml}/package/2006/relationships"><Relationship Id="rId1" Type="${ooxml}/officeDocument/2006/relationships/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
    'xl/worksheets/sheet1.xml': `<worksheet ${names}><sheetData><row r="1">${cell('A1', 1)}${cell('B1', 2)}${cell('C1', 3)}</row><row r="2">${cell('A2', 4)}${cell('C2', 6)}</row></sheetData></worksheet>`,
  });
  expect(text).toMatch(/^# Sales\n/);
  expect(text).toContain('| 4 |  | 6 |');
});

test('an Office file that unpacks into too much is refused', async () => {
  await expect(extractWord('<w:p/>'.repeat(1_000_001))).rejects.toMatchObject({
    code: 'invalid_request',
    message: expect.stringMatching(/XML element limit/),
  });
});

test('a broken or unknown file is refused with the cause', async () => {
  await expect(extract('application/pdf', 'not a PDF')).rejects.toMatchObject({
    code: 'invalid_request',
    message: expect.stringContaining('PDF'),
  });
  await expect(extract('application/zip', 'PK')).rejects.toThrow('only text, HTML, PDF');
  await expect(extract(mime.getType('docx'), 'not a zip')).rejects.toThrow('not a ZIP archive');
});
