import type { KnownBlock } from '@slack/web-api';
import { truncate } from '@tenon/contracts';
import type { Content } from '../line.ts';
import { splitText } from '../outbound/split-text.ts';

const styles = { allow: 'primary', allow_session: undefined, deny: 'danger' } as const;
const sectionLimit = 3000;

/** A word joiner cannot be seen, and keeps Slack from reading a mention of a channel or a user group. */
function defuse(text: string): string {
  return text.replaceAll(/([<(]!|@)(?=channel|here|everyone|group|subteam)/gi, '$1\u2060');
}

/** `plain` is for Markdown that Slack has refused, as it does when that makes more than 50 blocks. */
export function toMessage(
  content: Exclude<Content, { type: 'file' }>,
  plain: boolean,
): { text: string; blocks: KnownBlock[] } {
  const text = defuse(content.text);
  const blocks: KnownBlock[] = plain
    ? splitText(text, sectionLimit).map((part) => ({
        type: 'section',
        text: { type: 'plain_text', text: part },
      }))
    : [{ type: 'markdown', text }];
  if (content.type === 'approval' && content.choices.length > 0) {
    blocks.push({
      type: 'actions',
      elements: content.choices.map(({ decision, label }) => ({
        type: 'button',
        action_id: decision,
        value: content.id,
        style: styles[decision],
        text: { type: 'plain_text', text: label },
      })),
    });
  }
  // Only a notification shows this.
  const preview = truncate(text, 300)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
  return { text: preview, blocks };
}
