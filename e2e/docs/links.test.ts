import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { marked } from 'marked';
import { expect, test } from 'vitest';

const root = join(import.meta.dirname, '../..');

function tokensOf(file, type) {
  const found = [];
  void marked.walkTokens(marked.lexer(readFileSync(file, 'utf8')), (token) => {
    if (type.test(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub makes them. */
function anchorsOf(file) {
  return tokensOf(file, /^heading$/).map(({ text }) =>
    text
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

test('every link between the pages of the manual leads to a file, and to a heading that it has', () => {
  const links = globSync(['README.md', 'docs/**/*.md'], { cwd: root }).flatMap((page) =>
    tokensOf(join(root, page), /^(link|image)$/).map(({ href }) => ({ page, href })),
  );
  const anchors = new Map();
  const broken = links.filter(({ page, href }) => {
    if (URL.canParse(href)) return false;
    const [path, anchor] = href.split('#');
    const file = path ? resolve(root, dirname(page), path) : join(root, page);
    if (!existsSync(file)) return true;
    if (anchor && !anchors.has(file)) anchors.set(file, anchorsOf(file));
    return anchor && !anchors.get(file).includes(anchor);
  });
  expect(links).not.toEqual([]);
  expect(broken).toEqual([]);
});
