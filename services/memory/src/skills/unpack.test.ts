import { gzipSync } from 'node:zlib';
import { strToU8, zipSync } from 'fflate';
import { Header } from 'tar';
import { describe, expect, test } from 'vitest';
import { isArchive } from './archives.ts';
import { findSkill } from './bundle.ts';
import unpack from './unpack.worker.ts';

const link = Symbol('link');

function tar(files) {
  const blocks = Object.entries(files).flatMap(([path, text]) => {
    const content = Buffer.from(text === link ? '' : text);
    const kind = text === link ? { type: 'SymbolicLink', linkpath: 'elsewhere' } : { type: 'File' };
    const block = new Uint8Array(512);
    new Header({ path, size: content.length, mode: 0o644, ...kind }).encode(block);
    return [block, content, Buffer.alloc(-content.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

function zip(files) {
  const entry = (text) =>
    text === link ? [strToU8('elsewhere'), { os: 3, attrs: 0o120777 << 16 }] : strToU8(text);
  return Buffer.from(
    zipSync(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, entry(text)])), {
      level: 1,
    }),
  );
}

const textsOf = (bundle) =>
  Object.fromEntries([...bundle].map(([path, bytes]) => [path, Buffer.from(bytes).toString()]));

describe.for([
  ['zip', zip],
  ['tar', tar],
  ['tar.gz', (files) => gzipSync(tar(files), { level: 1 })],
])('a %s archive', ([, pack]) => {
  test('gives its files, without an archiver’s litter', async () => {
    const archive = pack({ './a/SKILL.md': 'S', 'a\\文档\\b.md': 'B', 'a/.DS_Store': 'x' });
    expect(isArchive(archive)).toBe(true);
    expect(textsOf(await unpack(archive))).toEqual({ 'a/SKILL.md': 'S', 'a/文档/b.md': 'B' });
  });

  test.for(['../x', 'a/../../x', '/x', '..\\x', 'C:\\x'])('is refused for the path %s', async (path) => {
    expect(await unpack(pack({ [path]: 'x' }))).toMatchObject({
      code: 'invalid_request',
      message: expect.stringContaining('would leave'),
    });
  });

  test('is refused for a link, a repeated name, or a missing end', async () => {
    expect((await unpack(pack({ a: link }))).message).toContain('is a link');
    expect((await unpack(pack({ a: '1', './a': '2' }))).message).toContain('name of its own');
    const whole = pack({ a: 'text '.repeat(2000) });
    expect((await unpack(whole.subarray(0, whole.length / 2))).message).toContain('cannot be unpacked');
  });

  test('is refused when it unpacks too large or holds too many files', async () => {
    const half = '0'.repeat(11 * 1024 * 1024);
    expect((await unpack(pack({ a: half, b: half }))).code).toBe('too_large');
    const many = Object.fromEntries(Array.from({ length: 2001 }, (_, n) => [`f${n}`, '']));
    expect((await unpack(pack(many))).code).toBe('too_large');
  });
});

test('a zip that understates a file’s size is refused', async () => {
  const archive = zip({ a: '0'.repeat(100_000) });
  archive.writeUInt32LE(10, archive.indexOf('PK\x01\x02') + 24);
  expect((await unpack(archive)).message).toContain('too many bytes');
});

test('the skill is the outermost one, or the one whose folder has its name', () => {
  const find = (paths) => {
    const { skillFile, bundled } = findSkill(new Map(paths.map((path) => [path, Buffer.from(path)])), 'pdf');
    return [skillFile.toString(), ...bundled.keys()];
  };
  expect(find(['x/skill.md', 'x/example/SKILL.md', 'README'])).toEqual(['x/skill.md', 'example/SKILL.md']);
  expect(find(['r/doc/SKILL.md', 'r/pdf/SKILL.md', 'r/pdf/a'])).toEqual(['r/pdf/SKILL.md', 'a']);
  expect(() => find(['a/SKILL.md', 'b/SKILL.md'])).toThrow('a/SKILL.md, b/SKILL.md');
  expect(() => find(['README'])).toThrow('no SKILL.md');
  expect(() => find(['SKILL.md', 'a', 'a/b'])).toThrow('is a folder too');
});
