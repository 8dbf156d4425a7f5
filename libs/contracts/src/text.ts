/** Shortens text without splitting a surrogate pair. */
export function truncate(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = text.slice(0, length);
  return head.isWellFormed() ? head : head.slice(0, -1);
}

/** The end of a text, likewise. */
export function tail(text: string, length: number): string {
  return text.slice(Math.max(0, text.length - length)).replace(/^[\uDC00-\uDFFF]/, '');
}

/** Shortens text, with an ellipsis as the last character if something is missing. */
export function abbreviate(text: string, length: number): string {
  return text.length > length ? `${truncate(text, length - 1)}…` : text;
}

/** Spells out characters that hide or reorder text, so that what is approved is what was read. */
export function spellOutHidden(text: string): string {
  return text.replaceAll(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`,
  );
}

/** For text that a prompt puts inside this tag, so that it cannot close it. */
export function defuse(tag: string, text: string): string {
  return text.replaceAll(new RegExp(`<(?=[\\s/]*${tag})`, 'gi'), '&lt;');
}

export function tagged(tag: string, text: string): string {
  return `<${tag}>\n${defuse(tag, text)}\n</${tag}>`;
}

/** Models put JSON in a code block however they are asked. */
export function withoutFence(text: string): string {
  return text.trim().replace(/^```(?:json)?(.*)```$/is, (_, inner: string) => inner.trim());
}

/** The object in a model's answer, which may have prose or a code fence around it. Throws if there is none. */
export function parseJsonAmidProse(text: string): unknown {
  return JSON.parse(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1));
}
