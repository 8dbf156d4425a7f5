/** Drops control characters, so that a model's or a tool's text cannot drive the terminal. */
export function printable(text: string): string {
  return text.replaceAll(/[^\P{Cc}\n\t]/gu, '');
}
