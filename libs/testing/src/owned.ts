import type { Api } from './api.ts';
import type { TestTenant, TestTenon } from './test-tenon.ts';

/** An object that strangers must not reach. */
export interface OwnedObject {
  /** Stands for every path parameter that `params` does not name. */
  id: string;
  of: 'tenant' | 'user';
  params?: Record<string, string>;
  /** A valid body for each operation that needs one, by operation id. */
  bodies?: Record<string, unknown>;
  /** Appended to each path, with its `?`. */
  query?: string;
}

/** Makes one object for each collection, such as `/v1/sessions`. `user` is an admin key that acts for a user. */
export type OwnedFixture = (world: {
  tenon: TestTenon;
  tenant: TestTenant;
  user: Api;
}) => Promise<Record<string, OwnedObject>>;
