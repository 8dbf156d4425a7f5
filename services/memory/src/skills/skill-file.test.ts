import { expect, test } from 'vitest';
import { instructionsOf, readSkillFile } from './skill-file.ts';

const clean =
  '---\nname: report\ndescription: Builds the café’s reports. 周报\nallowed-tools: Read\n---\n\n# Steps\n\n---\nOne.\n';
const read = (content) => readSkillFile(Buffer.from(content), 'report');
const withFields = (fields) => read(`---\nname: report\n${fields}\n---\nBody`);
const crlf = clean.replaceAll('\n', '\r\n');

test.for([
  ['a byte order mark', `\uFEFF${clean}`],
  ['CRLF', crlf],
  ['CR', clean.replaceAll('\n', '\r')],
])('a file with %s reads as the clean one does', async ([, content]) => {
  const skill = await read(content);
  expect(skill).toEqual(await read(clean));
  expect(skill.front_matter).toEqual({
    name: 'report',
    description: 'Builds the café’s reports. 周报',
    'allowed-tools': 'Read',
  });
  expect(instructionsOf(skill.content)).toBe('# Steps\n\n---\nOne.');
});

test('a file may open with blank lines, and end right at its closing fence', async () => {
  const skill = await read('\n--- \nname: report\ndescription: Short.\n---');
  expect([skill.description, instructionsOf(skill.content), skill.warnings]).toEqual(['Short.', '', []]);
});

test('valid YAML is read as YAML, with values as written', async () => {
  const { front_matter, warnings } = await withFields(
    'description: >-\n  Two: lines\n  joined\nmetadata:\n  version: 1.10',
  );
  expect(front_matter).toMatchObject({ description: 'Two: lines joined', metadata: { version: '1.10' } });
  expect(warnings).toEqual([]);
});

test('values that lack their quotes are read as text, with a warning for each', async () => {
  const { front_matter, warnings } = await withFields(
    'description: Builds reports: weekly\n  or "monthly"\nargument-hint: [month] optional\ntags: [a, b]',
  );
  expect(front_matter).toMatchObject({
    description: 'Builds reports: weekly or "monthly"',
    'argument-hint': '[month] optional',
    tags: ['a', 'b'],
  });
  expect(warnings).toEqual([
    expect.stringMatching(/line 3.*description/),
    expect.stringMatching(/line 5.*argument-hint/),
  ]);
});

test('a replacement character that is really in the file is no damage', async () => {
  expect((await withFields('description: Mends \uFFFD in names.')).front_matter.description).toContain(
    '\uFFFD',
  );
});

test.for([
  ['# No front matter', /line 1: .*must start with/],
  ['', /line 1: .*must start with/],
  ['---\nname: report\n', /line 1: .*no closing/],
  ['---\n- a list\n---', /line 2: .*must hold fields/],
  ['---\nname: report\n---', /description is required/],
  ['---\nname: report\ndescription: *gone\n---', /cannot be read/],
  ['---\ndescription: A.\nname: other\n---', /line 3: .*"other".*"report"/],
  ['---\nname: report\ndescription: A: b\ndescription: Again.\n---', /line 4: .*unique/],
  [Buffer.from('---\nname: report\ndescription: caf\xe9\n---', 'latin1'), /Save it as UTF-8/],
  [Buffer.from(`\uFEFF${crlf}`, 'utf16le'), /Save it as UTF-8/],
  [Buffer.from('---\nname: report', 'utf16le'), /Save it as UTF-8/],
  [`${clean}\0`, /without NUL characters/],
  [clean + 'x'.repeat(300_000), /256 KiB/],
])('what cannot be read is refused with its line and reason (%#)', async ([content, reason]) => {
  await expect(read(content)).rejects.toThrow(reason);
});
