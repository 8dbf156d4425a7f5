import { diff } from 'node:util';
import { mapTexts, valueAt } from './fields.ts';
import { type Spec, toYaml } from './format.ts';
import { specOf } from './kind.ts';
import { tenantKind } from './kinds.ts';
import { type Change, isSecretLiteral, type Plan, type Removal } from './plan.ts';
import { type Address, labelOf } from './remote.ts';

export interface Difference {
  address: Address;
  before?: Spec;
  /** With no secret in it. */
  after?: Spec;
}

export function differencesOf({ changes, removals }: Plan): Difference[] {
  return [...changes.filter(({ differs }) => differs).map(ofChange), ...removals.map(ofRemoval)];
}

function ofChange({ declared, before, after }: Change): Difference {
  const shown = mapTexts(after, (text, path) => {
    const isSecret = declared.concealed.has(text) || isSecretLiteral(declared.kind, text, path);
    return isSecret && text !== valueAt(before, path) ? '(hidden)' : text;
  });
  return { address: declared, before, after: shown };
}

function ofRemoval(address: Removal): Difference {
  const before = specOf(address.kind, address.stored);
  return {
    address,
    before,
    after: address.kind === tenantKind ? { ...before, status: 'suspended' } : undefined,
  };
}

const contextLines = 3;

/** The changed lines of its YAML, with a few around each. */
export function describeDifference({ address, before, after }: Difference): string[] {
  const linesOf = (spec?: Spec): string[] =>
    spec ? toYaml(spec, { sorted: true }).trimEnd().split('\n') : [];
  const edits = diff(linesOf(before), linesOf(after));
  const isShown = (index: number): boolean =>
    edits.slice(Math.max(0, index - contextLines), index + contextLines + 1).some(([edit]) => edit !== 0);
  const lines = edits.flatMap(([edit, line], index) =>
    isShown(index)
      ? [`${['+', ' ', '-'][edit + 1]} ${line}`]
      : index > 0 && isShown(index - 1)
        ? ['  …']
        : [],
  );
  return [`# ${labelOf(address)}`, ...lines];
}
