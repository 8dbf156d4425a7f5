import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { grantOf, groupsIn } from './grants.ts';

const name = fc.oneof(fc.constantFrom('a', 'b', 'A', 'constructor', '__proto__', 'toString'), fc.string());

test('a role comes only from a group that both the token and the mapping name', async () => {
  const roles = fc.dictionary(name, fc.constantFrom('admin', 'service', 'member', 'auditor'));
  await fc.assert(
    fc.property(roles, fc.array(name), (roles, groups) => {
      const role = grantOf({ oidc: { roles, groups: {} } }, { groups })?.role;
      const earned = groups.filter((group) => Object.hasOwn(roles, group)).map((group) => roles[group]);
      expect(role === undefined ? earned.length === 0 : earned.includes(role)).toBe(true);
      expect(role === 'admin').toBe(earned.includes('admin'));
    }),
    { seed: 9 },
  );
});

test('groups are read from a path, a name with dots or a lone string, and any other value gives none', async () => {
  expect(groupsIn({ realm: { roles: ['a', 1] } }, 'realm.roles')).toEqual(['a']);
  expect(groupsIn({ 'https://x.example/groups': 'b' }, 'https://x.example/groups')).toEqual(['b']);
  await fc.assert(
    fc.property(fc.jsonValue(), (realm) => {
      expect(groupsIn({ realm }, 'realm.roles.of.mine')).toEqual([]);
    }),
    { seed: 9 },
  );
});
