export type Finding = { subject: string; detail: string } & (
  | { status: 'ok' | 'skipped'; fix?: string }
  | { status: 'problem'; fix: string }
);

export function ok(subject: string, detail: string): Finding {
  return { status: 'ok', subject, detail };
}

export function problem(subject: string, detail: string, fix: string): Finding {
  return { status: 'problem', subject, detail, fix };
}

export function skipped(subject: string, detail: string, fix?: string): Finding {
  return { status: 'skipped', subject, detail, fix };
}

/** The fix of the first entry whose pattern the cause matches. */
export function fixFor(cause: string, fixes: [RegExp, string][], otherwise: string): string {
  return fixes.find(([pattern]) => pattern.test(cause))?.[1] ?? otherwise;
}

export const allowPrivateHost: [RegExp, string] = [
  /egress_refused|egress_allow|TENON_EGRESS_ALLOW/,
  'The address is private. The operator can list it in the tenant’s egress_allow, or in TENON_EGRESS_ALLOW.',
];

export const storeMissingSecret: [RegExp, string] = [/secret "/, 'Store it with `tenon secret set NAME`.'];

export const trustCertificate: [RegExp, string] = [
  /certificate|CERT_/i,
  'Name the certificate of its authority in NODE_EXTRA_CA_CERTS, where Tenon runs.',
];
