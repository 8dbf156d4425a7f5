import {
  type Document,
  type DocumentKind,
  type Plane,
  Settings,
  settingsKind,
  settingsName,
  TenantSpec,
  TenonError,
} from '@tenon/contracts';
import type { Rows } from '@tenon/database';
import { toDocument } from './documents.store.ts';
import type { DataKey } from './keyring.ts';
import { fillReferences, mapSecretFields } from './secret-fields.ts';

/** Redacting anything shorter would mangle ordinary text. */
const shortestRedacted = 6;

/** All of one tenant's configuration at one version. It never changes. */
export class TenantConfig {
  readonly id: string;
  /** The id that an imported tenant first had. */
  readonly originId: string;
  readonly code: string;
  readonly version: number;
  /** Grows with each change to a skill or a prompt file. 0 if there has never been one. */
  readonly guidanceVersion: number;
  /** False until something other than past conversation is kept in memory. */
  readonly keepsMemories: boolean;
  /** False until the first lesson. */
  readonly keepsLessons: boolean;
  readonly tenant: TenantSpec;
  readonly settings: Settings;
  readonly plane: Plane;
  readonly #secrets: Map<string, string>;
  readonly #parsed = new Map<string, Map<string, unknown>>();
  readonly #redacted: [name: string, value: string][];

  constructor(
    row: Rows.Tenant,
    private readonly documents: Rows.Document[],
    secrets: Rows.Secret[],
    readonly dataKey: DataKey,
    mayUsePool: boolean,
  ) {
    this.id = row.id;
    this.originId = row.origin_id ?? row.id;
    this.code = row.code;
    this.version = row.config_version;
    this.guidanceVersion = row.guidance_version;
    this.keepsMemories = row.keeps_memories;
    this.keepsLessons = row.keeps_lessons;
    this.tenant = TenantSpec.parse(row.spec);
    this.plane = this.tenant.namespace ? `t.${row.id}` : mayUsePool ? 'pool' : 'none';
    this.settings = this.all(settingsKind).get(settingsName) ?? Settings.parse({});
    this.#secrets = new Map(secrets.map(({ name, sealed }) => [name, dataKey.open(name, sealed).toString()]));
    // Longest first, so that a secret that contains another goes whole.
    this.#redacted = [...this.#secrets]
      .map(([name, value]): [string, string] => [name, value.trim()])
      .filter(([, value]) => value.length >= shortestRedacted)
      .toSorted(([, a], [, b]) => b.length - a.length);
  }

  /** The documents of one kind, by name. */
  all<Body>(kind: DocumentKind<Body>): ReadonlyMap<string, Document<Body>> {
    let parsed = this.#parsed.get(kind.kind);
    if (!parsed) {
      const rows = this.documents.filter((row) => row.kind === kind.kind);
      parsed = new Map(rows.map((row) => [row.name, toDocument(kind, row)]));
      this.#parsed.set(kind.kind, parsed);
    }
    return parsed as Map<string, Document<Body>>;
  }

  /** Fills in a document's secret references. Only for documents that an admin wrote. */
  reveal<Body, Stored extends Body>(kind: DocumentKind<Body>, document: Stored): Stored {
    return mapSecretFields(document, kind.secretFields ?? [], (text, path) =>
      fillReferences(text, (name) => {
        const value = this.#secrets.get(name);
        if (value !== undefined) return value;
        throw new TenonError(
          'invalid_request',
          `The ${kind.noun}'s ${path} refers to the secret "${name}", which is not set. Add it with PUT /v1/secrets/${name}.`,
        );
      }),
    );
  }

  /** For redacting a stream. A getter, so that a logged config does not show them. */
  get redacted(): readonly (readonly [name: string, value: string])[] {
    return this.#redacted;
  }

  redact(text: string): string {
    return this.#redacted.reduce(
      (result, [name, value]) => result.replaceAll(value, `[secret ${name}]`),
      text,
    );
  }
}
