import { TenonClient } from '@tenon/client';
import type { RouteSpec } from '@tenon/contracts';
import { useSyncExternalStore } from 'react';

/** One browser may be signed in to a tenant and to the platform at once. Neither key opens the other's routes. */
export interface Credentials {
  tenant?: string;
  platform?: string;
}

const storageKey = 'tenon.credentials';
const listeners = new Set<() => void>();

/** The console may be served under a path prefix, and the API is beside it. */
export const apiUrl: string = new URL('.', location.href).href;

let current = JSON.parse(localStorage.getItem(storageKey) ?? '{}') as Credentials;

export function changeCredentials(change: Credentials): void {
  current = { ...current, ...change };
  localStorage.setItem(storageKey, JSON.stringify(current));
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useCredentials(): Credentials {
  return useSyncExternalStore(subscribe, () => current);
}

export function clientFor({ roles }: Pick<RouteSpec, 'roles'>): TenonClient {
  const key = roles !== 'anyone' && roles.includes('platform') ? current.platform : current.tenant;
  return new TenonClient({ url: apiUrl, key: key ?? '' });
}
