import type { IncomingHttpHeaders } from 'node:http';

export interface Credential {
  /** A key, a user token, or a token from an issuer. */
  key?: string;
  /** The end user that a backend acts for. */
  user?: string;
  /** The code of one of the tenants that the credential grants. */
  tenant?: string;
  /** The page that a browser sends it from, unless the gateway served that page. */
  origin?: string;
}

export function credentialOf(headers: IncomingHttpHeaders): Credential {
  const user = headers['x-tenon-user']?.toString();
  const { origin, host } = headers;
  const isOwn = headers['sec-fetch-site'] === 'same-origin' || origin?.split('://')[1] === host;
  return {
    key: /^Bearer\s+(.+)$/i.exec(headers.authorization ?? '')?.[1] ?? headers['x-api-key']?.toString(),
    // Node reads header bytes as Latin-1.
    user: user && Buffer.from(user, 'latin1').toString(),
    tenant: headers['x-tenon-tenant']?.toString(),
    origin: isOwn ? undefined : origin,
  };
}
