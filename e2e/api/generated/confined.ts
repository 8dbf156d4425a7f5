import type { Json } from '@tenon/testing';

const addressField = /(^|_)ur[li]$|^(git|issuer)$/;

/** Left out, each of these stands for a vendor's address. */
const defaultedAddresses = new Map([
  ['slack', ['api_url']],
  ['dingtalk', ['api_url', 'media_url']],
  ['search', ['url']],
]);

/** A generated body whose every address is under `listener`, and whose every program is `true`. */
export function confined(value: Json, listener: string, field: string = ''): Json {
  if (typeof value === 'string') {
    if (field === 'command') return 'true';
    const leadsNowhere = value === '' || value === 'not a URL' || value.startsWith('data:');
    if (!addressField.test(field) || leadsNowhere) return value;
    return value === listener ? value : `${listener}/${value}`;
  }
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => confined(item, listener, field));
  return Object.fromEntries([
    // A preset names a program.
    ...Object.entries(value).flatMap(([key, item]) =>
      key === 'preset' ? [] : [[key, confined(item, listener, key)]],
    ),
    ...(defaultedAddresses.get(field) ?? []).map((key) => [key, listener]),
  ]);
}
