import { truncate } from '@tenon/contracts';

const fenceLine = /^ {0,3}(`{3,10}|~{3,10})([^`\n]*)$/gm;
/** For the line that closes a code block at the end of a part. */
const closingRoom = 11;

/**
 * Cuts Markdown into parts no longer than the limit: between paragraphs if it can, else between lines or
 * words. A code block that is cut is closed, and opened again in the next part.
 */
export function splitText(text: string, limit: number): string[] {
  const parts: string[] = [];
  let reopen = '';
  let rest = text;
  while (reopen.length + rest.length > limit) {
    const room = truncate(rest, limit - reopen.length - closingRoom);
    const head = room.slice(0, breakIn(room));
    const part = reopen + head;
    const fence = openFence(part);
    parts.push(fence ? `${part}${part.endsWith('\n') ? '' : '\n'}${fence.marks}` : part);
    reopen = fence ? `${fence.marks}${fence.language}\n` : '';
    rest = rest.slice(head.length);
  }
  return [...parts, reopen + rest].filter((part) => part.trim() !== '');
}

function breakIn(text: string): number {
  for (const gap of ['\n\n', '\n', '。', ' ']) {
    const at = text.lastIndexOf(gap);
    if (at > text.length / 2) return at + gap.length;
  }
  return text.length;
}

function openFence(text: string): { marks: string; language: string } | undefined {
  let open: { marks: string; language: string } | undefined;
  for (const [, marks = '', info = ''] of text.matchAll(fenceLine)) {
    if (!open) open = { marks, language: /^\w{0,20}/.exec(info)?.[0] ?? '' };
    else if (marks.startsWith(open.marks) && info.trim() === '') open = undefined;
  }
  return open;
}
