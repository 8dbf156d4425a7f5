import type { TenonClient } from '@tenon/client';
import { listModels, type ProviderSpec } from '@tenon/contracts';
import { type Mistake, mistakeAt, Mistakes, type Path } from '../files/mistakes.ts';
import { mapTexts, matches } from './fields.ts';
import type { Spec } from './format.ts';
import { nameOf } from './kind.ts';
import { findKind, providerKind, secretKind } from './kinds.ts';
import type { Declared } from './read.ts';
import { listStored } from './remote.ts';

interface Model {
  provider: string;
  /** Its id, then its aliases. */
  names: string[];
}

/** What one tenant's documents can refer to, once the files are applied. */
export class References {
  readonly warnings: Mistake[] = [];
  private readonly names = new Map<string, Promise<(string | undefined)[]>>();
  private models?: Promise<Model[]>;

  /** `doomed` are the documents that are about to be pruned. */
  constructor(
    private readonly client: TenonClient,
    private readonly declared: Declared[],
    private readonly doomed: Pick<Declared, 'kind' | 'name'>[],
  ) {}

  /** The spec with each model as provider:model, which is how the server stores it. */
  async resolve({ kind, spec, source }: Declared): Promise<Spec> {
    const texts: [string, Path][] = [];
    mapTexts(spec, (text, path) => texts.push([text, path]));
    const qualified = new Map<string, string>();
    const mistakes: Mistake[] = [];
    for (const [text, path] of texts) {
      const fault = (message: string): Mistake => mistakeAt(source, ['spec', ...path], message);
      const [, target] = Object.entries(kind.references ?? {}).find(([at]) => matches(at, path)) ?? [];
      if (target === 'model') {
        const [meant, ...rivals] = await this.meaningsOf(text);
        if (meant && rivals.length === 0) qualified.set(path.join('.'), meant);
        else mistakes.push(fault(await this.whyNoModel(text)));
      } else if (target && !(await this.has(target, text))) {
        mistakes.push(fault(`There is no ${target} "${text}".`));
      }
      if (kind === secretKind || !kind.secretFields?.some((at) => matches(at, path))) continue;
      for (const [, name = ''] of text.matchAll(/\$\{secret:([\w.-]+)\}/g))
        if (!(await this.has('secret', name)))
          this.warnings.push(
            fault(`There is no secret "${name}" yet. Store it with: tenon secret set ${name}`),
          );
    }
    if (mistakes.length > 0) throw new Mistakes(mistakes);
    return mapTexts(spec, (text, path) => qualified.get(path.join('.')) ?? text);
  }

  private async has(kindName: string, name: string): Promise<boolean> {
    const kind = findKind(kindName);
    const isIt = (other: Pick<Declared, 'kind' | 'name'>): boolean =>
      other.kind === kind && other.name === name;
    if (!kind || this.declared.some(isIt)) return true;
    const stored =
      this.names.get(kindName) ??
      listStored(this.client, { kind }).then((all) => all.map((one) => nameOf(kind, one)));
    this.names.set(kindName, stored);
    return (await stored).includes(name) && !this.doomed.some(isIt);
  }

  private async meaningsOf(text: string): Promise<string[]> {
    const models = await (this.models ??= this.loadModels());
    const meanings = (written: (provider: string, name: string) => string): string[] =>
      models.flatMap(({ provider, names }) =>
        names.filter((name) => written(provider, name) === text).map((name) => `${provider}:${name}`),
      );
    // An id may itself hold a colon, so the qualified reading comes first.
    const asQualified = meanings((provider, name) => `${provider}:${name}`);
    return asQualified.length > 0 ? asQualified : meanings((_, name) => name);
  }

  private async whyNoModel(text: string): Promise<string> {
    const meanings = await this.meaningsOf(text);
    if (meanings.length > 0) return `"${text}" could mean any of ${meanings.join(', ')}.`;
    const known = ((await this.models) ?? []).map(({ provider, names }) => `${provider}:${names[0]}`);
    return `There is no model "${text}". ${known.length > 0 ? `The known ones are ${known.join(', ')}.` : 'Add a provider.'}`;
  }

  private async loadModels(): Promise<Model[]> {
    const isProvider = ({ kind }: Pick<Declared, 'kind'>): boolean => kind === providerKind;
    const replaced = [...this.declared, ...this.doomed].filter(isProvider).map(({ name }) => name);
    const stored = (await this.client.call(listModels)).data
      .filter(({ kind, owned_by }) => kind !== 'agent' && !replaced.includes(owned_by))
      .map(({ id, owned_by, aliases }) => ({
        provider: owned_by,
        names: [id.slice(owned_by.length + 1), ...aliases],
      }));
    const declared = this.declared.filter(isProvider).flatMap(({ name: provider = '', spec }) =>
      Object.entries((spec as ProviderSpec).models).map(([id, { aliases = [] }]) => ({
        provider,
        names: [id, ...aliases],
      })),
    );
    return [...stored, ...declared];
  }
}
