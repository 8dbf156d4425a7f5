import { TenonClient } from '@tenon/client';
import { finishSignIn, hasCode, TenonError } from '@tenon/contracts';
import { contextNamed, editConfig } from './contexts.ts';

const renewBeforeMs = 30_000;

let renewing: Promise<string> | undefined;

/** The token of the person who signed in to this context. Requests share a renewal, since a refresh token works once. */
export function currentToken(name: string, url: string): Promise<string> {
  return (renewing ??= readOrRenew(name, url).finally(() => (renewing = undefined)));
}

/** Read anew each time, since another command may have renewed it. */
async function readOrRenew(name: string, url: string): Promise<string> {
  const context = contextNamed(name);
  const over = new TenonError(
    'unauthenticated',
    `The sign-in has ended. Run \`tenon login --context ${name}\`.`,
  );
  if (!context.login || context.url !== url) throw over;
  const { token, expires_at, refresh_token, tenant } = context.login;
  if (Date.parse(expires_at) - Date.now() > (refresh_token ? renewBeforeMs : 0)) return token;
  if (!refresh_token) throw over;

  const renewed = await new TenonClient({ url, key: '' })
    .call(finishSignIn, { body: { grant: 'refresh', tenant, refresh_token } })
    .catch((error: unknown) => {
      if (hasCode(error, 'unauthenticated')) throw over;
      if (Date.parse(expires_at) <= Date.now()) throw error;
    });
  // The old token still serves, and the next request tries again.
  if (!renewed) return token;
  if (renewed.status !== 'signed_in') throw over;
  const { status: _, ...fresh } = renewed;
  editConfig(['contexts', name, 'login'], {
    ...fresh,
    refresh_token: fresh.refresh_token ?? refresh_token,
    tenant,
  });
  return fresh.token;
}
