import { type Owner, TenonError } from '@tenon/contracts';
import type { DataKey } from '@tenon/tenancy';

interface Target {
  url: string;
  headers?: Record<string, string>;
}

const sealedValue = /^\$\{sealed:([\w-]+)\}$/;

/** Bound to the URL, so that whoever may edit a target cannot have its token sent to them instead. */
function labelOf(owner: Owner, { url }: Target): string {
  return JSON.stringify(['header', owner, url]);
}

function mapHeaders<T extends Target>(target: T, map: (value: string, name: string) => string): T {
  if (!target.headers) return target;
  const entries = Object.entries(target.headers).map(([name, value]) => [name, map(value, name)]);
  return { ...target, headers: Object.fromEntries(entries) as Target['headers'] };
}

/** Encrypts the values of a target's headers. One that is sealed already stays, so GET then PUT changes nothing. */
export function sealHeaders<T extends Target>(key: DataKey, owner: Owner, target: T): T {
  const label = labelOf(owner, target);
  return mapHeaders(target, (value, name) => {
    if (value.includes('${secret:')) {
      throw new TenonError(
        'invalid_request',
        `headers.${name}: only an admin's document may refer to a secret.`,
      );
    }
    if (!sealedValue.test(value))
      return `\${sealed:${Buffer.from(key.seal(label, value)).toString('base64url')}}`;
    open(key, label, value, name);
    return value;
  });
}

export function openHeaders<T extends Target>(key: DataKey, owner: Owner, target: T): T {
  return mapHeaders(target, (value, name) => open(key, labelOf(owner, target), value, name));
}

function open(key: DataKey, label: string, value: string, name: string): string {
  try {
    return key.open(label, Buffer.from(sealedValue.exec(value)?.[1] ?? '', 'base64url')).toString();
  } catch {
    throw new TenonError(
      'invalid_request',
      `headers.${name}: this value was set for another URL. Give it again.`,
    );
  }
}
