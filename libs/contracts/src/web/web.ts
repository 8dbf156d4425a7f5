import { z } from 'zod';
import { HttpUrl } from '../hosts.ts';
import { tenantProcedure } from '../procedure.ts';
import { SecretText } from '../secrets.ts';
import type { ToolSpec } from '../tools.ts';

export const SearchBackEnd = z
  .strictObject({
    kind: z.enum(['tavily', 'brave', 'serper', 'searxng', 'json']),
    url: HttpUrl.optional().describe('Needed for searxng and json. The others have their own.'),
    api_key: SecretText.optional(),
  })
  .refine(({ kind, url }) => url || !['searxng', 'json'].includes(kind), {
    path: ['url'],
    error: 'This kind needs a URL',
  })
  .refine(({ kind, api_key }) => api_key || ['searxng', 'json'].includes(kind), {
    path: ['api_key'],
    error: 'This kind needs a key',
  });
export type SearchBackEnd = z.infer<typeof SearchBackEnd>;

export const WebSettings = z.strictObject({ search: SearchBackEnd.nullable().default(null) });

export const webFetchTool = {
  description: 'Fetch a web page, PDF or text file and return its readable text. Long ones come in parts.',
  effect: 'read',
  input: z.object({
    url: HttpUrl,
    offset: z.int().min(0).default(0).describe('The character to start from.'),
  }),
} as const satisfies ToolSpec;

export const webSearchTool = {
  description: 'Search the web. Returns titles, URLs and snippets.',
  effect: 'read',
  input: z.object({ query: z.string().min(1).max(400), max_results: z.int().min(1).max(20).default(5) }),
} as const satisfies ToolSpec;

/** `allow` is the tenant's list of private hosts. */
export type FetchRequest = z.output<typeof webFetchTool.input> & { allow: string[] };
export type SearchRequest = z.output<typeof webSearchTool.input> & {
  allow: string[];
  backEnd: SearchBackEnd;
};

const text = { output: z.string().max(100_000) };
export const fetchPage = tenantProcedure<FetchRequest, string>('tool-executor', 'fetchPage', text);
export const searchWeb = tenantProcedure<SearchRequest, string>('tool-executor', 'searchWeb', text);
