import { isDeepStrictEqual } from 'node:util';
import mergePatch from 'json-merge-patch';
import { type Mistake, Mistakes } from '../files/mistakes.ts';
import { fromEnv, type Manifest, type Spec } from '../manifests/format.ts';
import { findKind } from '../manifests/kinds.ts';

/** Where in the old set-up something stands. */
export type Origin = Omit<Mistake, 'message'>;

/** All that an import has found, over all tenants. */
export class Findings {
  readonly drafts = new Map<string | undefined, Draft>();
  readonly leftOut: Mistake[] = [];
  /** What the person must do before the imported set-up works. */
  readonly toDo = new Set<string>();

  /** Without a code, the tenant that the files will be applied to. */
  tenant(code?: string): Draft {
    const draft = this.drafts.get(code) ?? new Draft(this, code);
    this.drafts.set(code, draft);
    return draft;
  }

  leaveOut(origin: Origin, message: string = 'Tenon has nothing like it.'): void {
    this.leftOut.push({ ...origin, message });
  }
}

/** The documents of one tenant. Of two with one name, the first is kept. */
export class Draft {
  private readonly documents = new Map<string, Manifest & { origin?: Origin }>();
  private readonly merged: Record<'settings' | 'agent', Spec> = { settings: {}, agent: {} };
  private readonly rules = { allow: new Set<string>(), ask: new Set<string>(), deny: new Set<string>() };

  constructor(
    readonly findings: Findings,
    private readonly code?: string,
  ) {}

  /** Returns whether Tenon takes it. */
  add(kind: string, name: string, written: Spec, origin: Origin): boolean {
    const spec = withoutUndefined(written);
    const earlier = this.documents.get(`${kind}/${name}`);
    const issue = findKind(kind)?.schema.safeParse(spec).error?.issues[0];
    if (issue)
      this.findings.leaveOut(
        origin,
        `As a ${kind}, its ${issue.path.join('.')} is refused: ${issue.message}`,
      );
    else if (!earlier) this.documents.set(`${kind}/${name}`, { kind, name, spec, origin });
    else if (!isDeepStrictEqual(earlier.spec, spec))
      this.findings.leaveOut(origin, `The ${kind} "${name}" of ${earlier.origin?.file} comes first.`);
    if (!issue && kind === 'provider' && /^http:|\/\/(localhost|127\.)/.test(String(spec.base_url)))
      this.findings.toDo.add(
        `If the provider "${name}" is at a private address, have the operator list it in egress_allow.`,
      );
    return !issue;
  }

  spec(kind: string, name: string): Spec | undefined {
    return this.documents.get(`${kind}/${name}`)?.spec ?? undefined;
  }

  /** Sets what is not set yet, in the settings or in the agent `default`. */
  set(where: 'settings' | 'agent', values: Spec): void {
    this.merged[where] = mergePatch.apply(withoutUndefined(values), this.merged[where]);
  }

  permit(outcome: keyof Draft['rules'], rule: string): void {
    this.rules[outcome].add(rule);
  }

  /** Keeps a key out of the document that uses it, and returns the reference. */
  secret(wanted: string, value: string): string {
    let name = toName(wanted);
    while ((this.spec('secret', name)?.value ?? value) !== value) name += '-2';
    this.documents.set(`secret/${name}`, { kind: 'secret', name, spec: { value } });
    return `\${secret:${name}}`;
  }

  /** A key that the old program read from the environment. Other programs' provider keys are never looked at. */
  variable(name: string): string {
    if (!/^(OPENAI|ANTHROPIC)_/.test(name) && process.env[name])
      this.documents.set(`secret/${toName(name)}`, {
        kind: 'secret',
        name: toName(name),
        spec: { value: fromEnv(name) },
      });
    else {
      const tenant = this.code ? ` --tenant ${this.code}` : '';
      this.findings.toDo.add(`Store the value of ${name}: tenon secret set ${toName(name)}${tenant}`);
    }
    return `\${secret:${toName(name)}}`;
  }

  manifests(): Manifest[] {
    for (const [outcome, rules] of Object.entries(this.rules))
      if (rules.size > 0) this.set('agent', { permissions: { [outcome]: [...rules] } });
    const whole = Object.entries(this.merged).flatMap(([kind, spec]): Manifest[] => {
      const issue = findKind(kind)?.schema.safeParse(spec).error?.issues[0];
      if (issue)
        throw new Mistakes([
          { file: `the imported ${kind}`, field: issue.path.join('.'), message: issue.message },
        ]);
      return hasValue(spec) ? [{ kind, name: kind === 'agent' ? 'default' : undefined, spec }] : [];
    });
    return [...this.documents.values(), ...whole].map(({ kind, name, spec }) => ({
      kind,
      name,
      tenant: this.code,
      spec,
    }));
  }
}

/** The nearest name that a document can have. */
export function toName(text: string): string {
  const name = text.replaceAll(/[^\w.-]+/g, '-').replace(/^[^A-Za-z0-9]+|-+$/g, '');
  return name.slice(0, 56) || `x${Buffer.from(text).toString('hex').slice(0, 24)}`;
}

function withoutUndefined(spec: Spec): Spec {
  const entries = Object.entries(spec).flatMap(([key, value]) => {
    const kept = isGroup(value) ? withoutUndefined(value) : value;
    return kept === undefined ? [] : [[key, kept] as const];
  });
  return Object.fromEntries(entries);
}

function hasValue(value: unknown): boolean {
  return !isGroup(value) || Object.values(value).some(hasValue);
}

function isGroup(value: unknown): value is Spec {
  return value?.constructor === Object;
}
