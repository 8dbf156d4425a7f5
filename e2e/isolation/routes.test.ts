import { Api, useSharedTenon } from '@tenon/testing';
import { beforeAll, expect, test } from 'vitest';

// Walks the OpenAPI document. A route with a path parameter fails here until a file in ./owned makes its object.

const tenon = useSharedTenon();
const fixtures = Object.values(import.meta.glob('./owned/*.ts', { eager: true })).map(
  (module) => module.owned,
);
let operations;

beforeAll(async () => {
  const { paths } = await tenon.platform.get('/openapi.json');
  operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
      roles: operation['x-roles'],
    })),
  );
});

const withId = () =>
  operations.filter(({ path, roles }) => path.includes('{') && roles && !roles.includes('platform'));
const collectionOf = ({ path }) => path.slice(0, path.indexOf('/{'));

/** A PUT of the object itself makes the caller's own, so it has no 404 to give. */
const createsOwn = ({ method, path }) => method === 'PUT' && /^[^{]+\{\w+\}$/.test(path);

async function makeOwned() {
  const tenant = await tenon.tenant();
  const owned = {};
  for (const fixture of fixtures)
    Object.assign(owned, await fixture({ tenon, tenant, user: tenant.admin.as('ann') }));
  return { tenant, owned };
}

async function statusOf(api, { method, path, operationId }, { id, params = {}, bodies = {}, query = '' }) {
  const filled = path.replaceAll(/\{(\w+)\}/g, (_, name) => encodeURIComponent(params[name] ?? id));
  return (await api.request(method, filled + query, method === 'GET' ? undefined : bodies[operationId]))
    .status;
}

test('every route that takes an id answers 404 to another tenant and to another user, but not to the owner', async () => {
  const { tenant, owned } = await makeOwned();
  expect(
    withId()
      .map(collectionOf)
      .filter((collection) => !owned[collection]),
  ).toEqual([]);

  const other = await tenon.tenant();
  const walked = withId().filter((operation) => !createsOwn(operation));
  const wrong = [];
  for (const operation of walked) {
    const object = owned[collectionOf(operation)];
    const strangers = {
      'another tenant': other.admin,
      'a namesake in another tenant': other.admin.as('ann'),
    };
    if (object.of === 'user')
      Object.assign(strangers, { 'another user': tenant.admin.as('bob'), 'the tenant itself': tenant.api });
    for (const [who, api] of Object.entries(strangers)) {
      const status = await statusOf(api, operation, object);
      const lacksRole = status === 403 && api === tenant.api && !operation.roles.includes('service');
      if (status !== 404 && !lacksRole) wrong.push(`${operation.operationId} answered ${status} to ${who}`);
    }
  }
  // Deletes go last, and children before their parents.
  const order = ({ method, path }) => (method === 'DELETE' ? 1000 - path.length : 0);
  for (const operation of walked.toSorted((a, b) => order(a) - order(b))) {
    const status = await statusOf(tenant.admin.as('ann'), operation, owned[collectionOf(operation)]);
    if (status === 404 || status === 500)
      wrong.push(`${operation.operationId} answered ${status} to the owner`);
  }
  expect(wrong).toEqual([]);
}, 240_000);

test('no list shows the objects of another tenant or user', async () => {
  const { tenant, owned } = await makeOwned();
  const other = await tenon.tenant();
  const lists = operations.filter(({ method, path }) => method === 'GET' && owned[path]);
  expect(lists.length).toBeGreaterThan(0);
  for (const { path } of lists) {
    const { id, of } = owned[path];
    const shownTo = async (api) => JSON.stringify(await api.get(path)).includes(JSON.stringify(id));
    expect(await shownTo(tenant.admin.as('ann')), path).toBe(true);
    expect(await shownTo(other.admin.as('ann')), path).toBe(false);
    expect(of === 'user' && (await shownTo(tenant.admin.as('bob'))), path).toBe(false);
  }
}, 240_000);

test('every route refuses a missing key, and each role that it does not list', async () => {
  const { admin } = await tenon.tenant();
  const callers = { nobody: new Api(tenon.url, 'unknown'), platform: tenon.platform };
  for (const role of ['admin', 'service', 'member', 'auditor']) {
    callers[role] = new Api(
      tenon.url,
      (await admin.post('/v1/keys', { role, user: role === 'member' ? 'mel' : undefined })).key,
    );
  }
  for (const operation of operations.filter(({ roles }) => roles)) {
    for (const [role, api] of Object.entries(callers).filter(([name]) => !operation.roles.includes(name))) {
      expect(await statusOf(api, operation, { id: 'x' }), `${operation.operationId} as ${role}`).toBe(
        role === 'nobody' ? 401 : 403,
      );
    }
  }
});
