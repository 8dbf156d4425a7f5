import { join } from 'node:path';
import { defineConfig, type Plugin } from 'rolldown';
// A configuration is loaded before the workspace's paths are known.
// oxlint-disable-next-line @nx/enforce-module-boundaries
import * as contracts from '../contracts/src/index.ts';

const routes = new Set<unknown>(contracts.allRoutes);

/** A route as its method and path, a kind of document as its routes, and nothing for anything else. */
function addressOf(value: unknown): object | undefined {
  if (routes.has(value))
    return { method: (value as contracts.RouteSpec).method, path: (value as contracts.RouteSpec).path };
  if (!routes.has((value as { put?: unknown }).put)) return undefined;
  const ownRoutes = Object.entries(value as object).filter(([, member]) => routes.has(member));
  return Object.fromEntries(ownRoutes.map(([name, member]) => [name, addressOf(member)]));
}

/** The client needs a route's schemas for its types alone, so they and zod stay out of the bundle. */
const routesWithoutSchemas: Plugin = {
  name: 'routes-without-schemas',
  resolveId: (id) => (id === '@tenon/contracts' ? '\0routes' : null),
  load(id) {
    if (id !== '\0routes') return null;
    const errors = JSON.stringify(join(import.meta.dirname, '../contracts/src/tenon-error.ts'));
    const addresses = Object.entries(contracts)
      .filter(([, value]) => addressOf(value))
      .map(([name, value]) => `export const ${name} = ${JSON.stringify(addressOf(value))};`);
    return [`export { hasCode, messageOf, TenonError } from ${errors};`, ...addresses].join('\n');
  },
};

export default defineConfig({
  input: 'libs/client/src/package.ts',
  plugins: [routesWithoutSchemas],
  output: { dir: 'libs/client/dist', entryFileNames: 'client.js', cleanDir: true, comments: false },
});
