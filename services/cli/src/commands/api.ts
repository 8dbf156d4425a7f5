import { existsSync, openAsBlob } from 'node:fs';
import { allRoutes, notFound, type RouteSpec, TenonError } from '@tenon/contracts';
import type { Command } from 'commander';
import mime from 'mime';
import { pairs } from '../client/arguments.ts';
import { connect } from '../client/connect.ts';
import { print, printTable } from '../client/output.ts';
import { printable } from '../client/printable.ts';
import { save } from '../client/save.ts';
import { parseJsonc } from '../files/jsonc.ts';
import { Mistakes } from '../files/mistakes.ts';
import { readText } from '../files/read-text.ts';
import { parseYaml } from '../files/yaml.ts';

interface ApiOptions {
  data?: string;
  upload?: string;
  header?: Record<string, string>;
  output?: string;
}

const methods: readonly RouteSpec['method'][] = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];

export function define(command: Command): void {
  command
    .argument('[method]', 'GET, or POST if there is a body, unless given')
    .argument('[path]', 'such as /v1/agents?limit=5; a word instead lists the routes that mention it')
    .option('-d, --data <body>', 'JSON or YAML, or @FILE, or @- for standard input')
    .option('--upload <file>', 'send a file as the body')
    .option('-H, --header <name=value>', 'may be repeated', pairs)
    .option('-o, --output <file>', 'save the answer')
    .action((first = '', second: string | undefined, options: ApiOptions) => {
      if (second === undefined && !first.startsWith('/')) return listRoutes(first);
      const usual = options.data === undefined && options.upload === undefined ? 'GET' : 'POST';
      return request(second === undefined ? usual : first.toUpperCase(), second ?? first, options);
    });
}

function listRoutes(word: string): void {
  const routes = allRoutes
    .map(({ method, path, summary, roles }) => ({ method, path, summary, roles }))
    .filter(({ path, summary }) => `${path} ${summary}`.toLowerCase().includes(word.toLowerCase()))
    .toSorted((a, b) => a.path.localeCompare(b.path));
  printTable(routes, {
    method: (route) => route.method,
    path: (route) => route.path,
    summary: (route) => route.summary,
  });
}

async function request(verb: string, path: string, options: ApiOptions): Promise<void> {
  const method = methods.find((known) => known === verb);
  if (!method || !path.startsWith('/'))
    throw new TenonError(
      'invalid_request',
      `Expected one of ${methods.join(', ')}, and a path that starts with /.`,
    );
  const { data, upload: file, header = {}, output } = options;
  if (method === 'GET' && (data ?? file) !== undefined)
    throw new TenonError('invalid_request', 'A GET has no body. Put its parameters in the path.');
  if (file && !existsSync(file)) notFound('file', file);
  const upload = file
    ? await openAsBlob(file, { type: mime.getType(file) ?? 'application/octet-stream' })
    : undefined;
  const body = data === undefined ? undefined : await readBody(data);
  const headers = Object.fromEntries(
    Object.entries(header).map(([name, value]) => [name.toLowerCase(), value]),
  );

  const client = await connect(path.startsWith('/admin/') ? 'platform' : 'tenant');
  const route = { method, path: path.replaceAll('{', '%7B') } as RouteSpec;
  const response = await client.send(route, { body: body as never, upload, headers });
  const type = response.headers.get('content-type') ?? '';
  if (output) return save(response, output);
  if (response.status === 204) return undefined;
  if (type.startsWith('application/json')) return print(await response.json());
  if (!process.stdout.isTTY || !type.startsWith('text/')) return save(response, '-');
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? [])
    process.stdout.write(printable(text));
}

async function readBody(data: string): Promise<unknown> {
  const file = data.startsWith('@') ? data.slice(1) : undefined;
  const text = file ? await readText(file) : data;
  if (/\.jsonc?$/i.test(file ?? '')) return parseJsonc(text, file ?? '').value;
  const [source, another] = parseYaml(text, file ?? '--data');
  if (another)
    throw new Mistakes([
      { file: another.file, line: another.lineOf([]), message: 'A body is one document.' },
    ]);
  return source?.value;
}
