import { z } from 'zod';
import { readConfig } from './config-file.ts';
import { type Draft, type Origin, toName } from './draft.ts';
import { type Expand, Unresolved } from './mcp-servers.ts';

const text = z.string().optional();
const Model = z.object({
  context: z.union([z.string(), z.number()]).optional(),
  vision: z.boolean().optional(),
  pricing: z
    .object({
      input: z.number(),
      output: z.number().optional(),
      cacheRead: z.number().optional(),
      cacheWrite: z.number().optional(),
    })
    .optional(),
  thinking: z.boolean().optional(),
  thinking_budget: z.number().optional(),
  search: text,
  search_mcp: text,
  search_mcp_key: text,
  search_api_url: text,
  search_api_key: text,
});
type Model = z.infer<typeof Model>;

const Platform = z.object({
  protocol: z.string(),
  baseUrl: z.string(),
  apiKey: text,
  apiKeyEnv: text,
  authHeader: text,
  timeoutMs: z.number().optional(),
  models: z.record(z.string(), Model).default({}),
});
type Platform = z.infer<typeof Platform>;

const Llms = z.object({
  platforms: z.record(z.string(), Platform).default({}),
  default: text,
  roles: z.object({ fast: text }).optional(),
});

const searchKinds: Record<string, string> = {
  'api.tavily.com': 'tavily',
  'google.serper.dev': 'serper',
  'api.search.brave.com': 'brave',
};

/** One scope's llms.json files, which its mcp.json can refer to. */
export class StemModels {
  private readonly platforms = new Map<string, Platform & { name: string }>();
  private searchUrl?: string;

  /** `env` is what the scope's settings put in the environment. */
  constructor(
    private readonly draft: Draft,
    private readonly env: Record<string, string> = {},
  ) {}

  async import(file: string): Promise<void> {
    const llms = await readConfig(this.draft.findings, file, Llms);
    for (const [name, platform] of Object.entries(llms?.platforms ?? {})) {
      const origin = { file, field: `platforms.${name}` };
      const models = Object.entries(platform.models).map(([id, model]) => [
        id,
        this.toModel(model, { file, field: `${origin.field}.models.${id}` }),
      ]);
      const provider = {
        protocol: platform.protocol,
        base_url: platform.baseUrl,
        api_key: this.keyOf(name, platform),
        auth_header: platform.authHeader,
        timeouts: platform.timeoutMs && { total_ms: platform.timeoutMs },
        models: Object.fromEntries(models) as object,
      };
      if (
        this.draft.add('provider', toName(name), provider, origin) &&
        !this.platforms.has(name.toLowerCase())
      )
        this.platforms.set(name.toLowerCase(), { ...platform, name });
    }
    const [first] = this.platforms.values();
    const wanted =
      llms && (llms.default ?? this.env.STEM_DEF_LLM_MODEL ?? Object.keys(first?.models ?? {})[0]);
    this.draft.set('settings', {
      models: {
        default: this.qualify(wanted, { file, field: 'default' }),
        fast: this.qualify(llms?.roles?.fast, { file, field: 'roles.fast' }),
      },
    });
  }

  /** `$platform:apiKey`, `$platform:baseUrl` and `$platform$model$search_mcp_key`. `$$` is a dollar sign. */
  readonly expand: Expand = (written) =>
    written.replaceAll(
      /\$\$|\$([\w.-]+)(?::(apiKey|baseUrl)|\$([^\s$]+)\$(search_\w+_key))/g,
      (whole: string, name?: string, field?: string, id?: string, keyField?: 'search_mcp_key') => {
        if (!name) return '$';
        const platform = this.platforms.get(name.toLowerCase());
        if (platform && field)
          return field === 'baseUrl' ? platform.baseUrl : this.keyOf(platform.name, platform);
        const key = keyField && modelOf(platform, id)?.[1][keyField];
        if (!key) throw new Unresolved(`llms.json has nothing that ${whole} could stand for.`);
        return this.key(`${name}-${keyField}`, key);
      },
    );

  private toModel(model: Model, origin: Origin): object {
    const {
      context,
      vision,
      pricing,
      thinking,
      search,
      search_mcp,
      search_api_url: url,
      search_api_key: key,
    } = model;
    const namesTool = search === 'mcp' && search_mcp?.includes('/');
    if (search === 'mcp' && !namesTool)
      this.draft.findings.leaveOut(origin, 'Its search_mcp must name server/tool.');
    if (search === 'api' && url) {
      const kind = searchKinds[URL.parse(url)?.host ?? ''] ?? 'json';
      const known = this.searchUrl;
      if (known && known !== url)
        this.draft.findings.leaveOut(origin, `A tenant has one search service, and ${known} comes first.`);
      else if (!key && kind !== 'json')
        this.draft.findings.leaveOut(origin, 'Its search service needs search_api_key.');
      else {
        this.searchUrl = url;
        this.draft.set('settings', {
          web: { search: { kind, url, api_key: key && this.key('search-key', key) } },
        });
      }
    }
    return {
      context,
      vision,
      pricing: pricing && {
        input: pricing.input,
        output: pricing.output,
        cache_read: pricing.cacheRead,
        cache_write: pricing.cacheWrite,
      },
      thinking: thinking && (model.thinking_budget ?? true),
      search: search === 'model' || undefined,
      search_mcp: namesTool ? search_mcp : undefined,
    };
  }

  private qualify(ref: string | undefined, origin: Origin): string | undefined {
    if (!ref) return undefined;
    const [name = '', ...rest] = ref.split(':');
    const named = this.platforms.get(name.toLowerCase());
    const [platforms, id] =
      named && rest.length > 0 ? [[named], rest.join(':')] : [[...this.platforms.values()], ref];
    const platform = platforms.find((each) => modelOf(each, id));
    if (!platform) this.draft.findings.leaveOut(origin, `No platform lists the model "${ref}".`);
    return platform && `${toName(platform.name)}:${modelOf(platform, id)?.[0]}`;
  }

  private keyOf(name: string, { apiKey, apiKeyEnv }: Platform): string {
    if (apiKey) return this.key(`${name}-key`, apiKey);
    return this.variable(apiKeyEnv ?? `STEM_LLM_${name.toUpperCase().replaceAll(/\W/g, '_')}_API_KEY`);
  }

  /** A value in capitals is the name of a variable. */
  private key(name: string, written: string): string {
    return /^[A-Z][A-Z0-9_]*$/.test(written) ? this.variable(written) : this.draft.secret(name, written);
  }

  private variable(name: string): string {
    const value = this.env[name];
    return value ? this.draft.secret(name, value) : this.draft.variable(name);
  }
}

function modelOf(platform: Platform | undefined, id: string = ''): [string, Model] | undefined {
  return Object.entries(platform?.models ?? {}).find(([each]) => each.toLowerCase() === id.toLowerCase());
}
