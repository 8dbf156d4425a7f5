import { cleanJson, cleanText, messageOf, TenonError } from '@tenon/contracts';
import type { Liquid, LiquidOptions } from 'liquidjs';
import { markText } from './marking.ts';

function toText(value: unknown): string {
  // Liquid's own values, such as nil, give their plain one.
  const plain: unknown = value?.valueOf();
  if (plain === undefined || plain === null) return '';
  return typeof plain === 'string' ? plain : JSON.stringify(plain);
}

/** How a value is written, so that it stays a value where it goes. The filter `raw` turns this off. */
const escapes = {
  text: toText,
  prompt: (value: unknown): string => markText(toText(value)),
  command: (value: unknown): string => `'${toText(value).replaceAll("'", String.raw`'\''`)}'`,
};

export type Place = keyof typeof escapes;

/** Tenants write the templates, so these bound what one can cost, and `templates` keeps `include` off the disk. */
const options: LiquidOptions = {
  templates: {},
  strictFilters: true,
  ownPropertyOnly: true,
  timezoneOffset: 0,
  renderLimit: 1000,
  memoryLimit: 8_000_000,
};

const engines = new Map<Place, Liquid>();

async function withEngine<T>(place: Place, field: string, work: (engine: Liquid) => T): Promise<T> {
  const { Liquid } = await import('liquidjs');
  const engine = engines.get(place) ?? new Liquid({ ...options, outputEscape: escapes[place] });
  engines.set(place, engine);
  try {
    return work(engine);
  } catch (error) {
    throw new TenonError('invalid_request', `${field}: ${cleanText(messageOf(error))}`);
  }
}

/** Checks a template, and returns the paths of the variables that it reads. */
export function variablesOf(template: string, field: string): Promise<unknown[][]> {
  return withEngine('text', field, (engine) =>
    engine.globalVariableSegmentsSync(engine.parse(template), { partials: false }),
  );
}

export function render(place: Place, template: string, scope: object, field: string): Promise<string> {
  return withEngine(place, field, (engine) =>
    cleanText(engine.parseAndRenderSync(template, scope) as string),
  );
}

/** A template that is one `{{ value }}` and nothing else gives that value, so that a number stays a number. */
export async function evaluate(template: string, scope: object, field: string): Promise<unknown> {
  const expression = /^\{\{([^{}]+)\}\}$/.exec(template)?.[1]?.replaceAll(/^-|-$/g, '');
  if (!expression) return render('text', template, scope, field);
  return withEngine('text', field, (engine) => cleanJson(engine.evalValueSync(expression, scope) as unknown));
}

export function conditionTemplate(condition: string, field: string): string {
  if (/\{[{%]|[}%]\}/.test(condition))
    throw new TenonError('invalid_request', `${field}: write the condition alone, without {{ }} or {% %}.`);
  return `{% if ${condition} %}true{% endif %}`;
}

export async function holds(condition: string | undefined, scope: object, field: string): Promise<boolean> {
  return !condition || (await render('text', conditionTemplate(condition, field), scope, field)) === 'true';
}
