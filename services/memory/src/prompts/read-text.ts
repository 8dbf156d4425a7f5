import { isUtf8 } from 'node:buffer';
import { TenonError } from '@tenon/contracts';

/** The one reader of SKILL.md and prompt files: UTF-8, or what a byte order mark says, with any line endings. */
export async function readText(bytes: Uint8Array, file: string): Promise<string> {
  const { default: sniffEncoding } = await import('html-encoding-sniffer');
  const encoding = sniffEncoding(bytes.subarray(0, 3), { defaultEncoding: 'UTF-8' });
  const text = new TextDecoder(encoding).decode(bytes).replaceAll(/\r\n?/g, '\n');
  const damage = encoding === 'UTF-8' && !isUtf8(bytes) ? '\uFFFD' : '\0';
  const broken = text.split('\n').findIndex((line) => line.includes(damage));
  if (broken === -1) return text;
  throw new TenonError(
    'invalid_request',
    `${file}, line ${broken + 1}: this is not UTF-8 text. Save it as UTF-8.`,
    {
      file,
      line: broken + 1,
    },
  );
}
