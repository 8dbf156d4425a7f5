import { print } from '../client/output.ts';
import type { Result } from './apply.ts';
import { type Address, labelOf } from './remote.ts';

export function addressFields({ kind, name, tenant, scope, group }: Address): object {
  return { kind: kind.name, name, tenant, scope, group };
}

export function printResults(results: Result[], suffix: string = ''): void {
  const line = ({ address, action }: Result): string =>
    `${labelOf(address)} ${action}${action === 'skipped' ? ': the tenant is suspended' : suffix}`;
  print(
    results.map(({ address, action }) => ({ ...addressFields(address), action })),
    results.map(line).join('\n'),
  );
}
