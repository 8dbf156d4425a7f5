// What the package exports as `tenon/client`.
import * as contracts from '@tenon/contracts';
import type { RouteSpec } from '@tenon/contracts';

export * from './client.ts';
export { hasCode, TenonError } from '@tenon/contracts';
export type {
  Approval,
  ErrorCode,
  InputPart,
  LiveEvent,
  Page,
  ResponseOf,
  Run,
  Session,
  SessionEvent,
  StoredEvent,
  Usage,
} from '@tenon/contracts';

type Contracts = typeof contracts;

/** Each route, and the four routes of each kind of document. */
export type Routes = {
  [
    Name in keyof Contracts as Contracts[Name] extends RouteSpec | { put: RouteSpec } ? Name : never
  ]: Contracts[Name];
};

export const routes: Routes = contracts;
