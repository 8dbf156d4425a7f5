import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'smol-toml';
import { Mistakes } from '../files/mistakes.ts';
import { parseToml } from '../files/toml.ts';

type Config = { mcp_servers?: { tenon?: object } };

const header = /^[ \t]*\[\s*(["']?)mcp_servers\1\s*\.\s*(["']?)tenon\2\s*\].*\n?/m;
const quoted = String.raw`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`;

/**
 * No TOML library keeps comments, so the text is edited, and then parsed to see that it says what was meant
 * and nothing else.
 */
export function mergeToml(text: string, file: string, fields: object): string {
  const config: Config = parseToml(text, file);
  const entry = config.mcp_servers?.tenon;
  const meant = { ...config, mcp_servers: { ...config.mcp_servers, tenon: { ...entry, ...fields } } };
  if (isDeepStrictEqual(config, meant)) return text;

  const table = stringify({ mcp_servers: { tenon: fields } }).trim();
  const edited = entry ? setFields(text, fields) : `${text.trimEnd()}\n\n${table}\n`.trimStart();
  try {
    if (!('url' in meant.mcp_servers.tenon) && isDeepStrictEqual(parseToml(edited, file), meant))
      return edited;
  } catch {
    // The servers are written in a form that a table cannot be added to.
  }
  const message = `Tenon’s entry cannot be merged into these. Write it by hand:\n${table}`;
  throw new Mistakes([{ file, field: 'mcp_servers', message }]);
}

function setFields(text: string, fields: object): string {
  const found = header.exec(text);
  if (!found) return text;
  const start = found.index + found[0].length;
  const length = text.slice(start).search(/^[ \t]*\[|$(?![^])/m);
  const table = Object.entries(fields).reduce(
    (lines, [name, value]: [string, unknown]) => {
      const line = stringify({ [name]: value }).trim();
      const old = new RegExp(
        String.raw`^[ \t]*${name}\s*=\s*(${quoted}|\[(?:${quoted}|#.*$|[^\]"'#])*\])`,
        'm',
      );
      return old.test(lines) ? lines.replace(old, () => line) : `${line}\n${lines}`;
    },
    text.slice(start, start + length),
  );
  return text.slice(0, start) + table + text.slice(start + length);
}
