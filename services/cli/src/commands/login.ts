import { setTimeout as sleep } from 'node:timers/promises';
import { TenonClient } from '@tenon/client';
import {
  describeCredential,
  finishSignIn,
  getSignIn,
  HttpUrl,
  type SignedIn,
  startDeviceSignIn,
  TenonError,
  validate,
} from '@tenon/contracts';
import type { Command } from 'commander';
import { chosenContext } from '../client/connect.ts';
import { editConfig, localName, readConfig, saveContext } from '../client/contexts.ts';
import { print, tell } from '../client/output.ts';
import { readSecret } from '../client/prompt.ts';
import { globalOptions } from '../program.ts';

export function define(command: Command): void {
  command
    .argument('[url]', 'the gateway; by default that of the context')
    .option('--with-key', 'give a key, typed or piped in, instead of signing in')
    .addHelpText(
      'after',
      '\nThe context is named by --context, or else after the host. It becomes the current one.',
    )
    .action(login);
}

async function login(address: string | undefined, { withKey }: { withKey?: boolean }): Promise<void> {
  const options = globalOptions();
  const given = address ?? options.url;
  const chosen = given ? { url: validate(HttpUrl, given, 'url'), name: options.context } : chosenContext();
  const { url } = chosen;
  const name = chosen.name && chosen.name !== localName ? chosen.name : new URL(url).host;
  const old = readConfig().contexts[name];
  const tenant = options.tenant ?? (old?.url === url ? old.tenant : undefined);

  const open = new TenonClient({ url, key: '' });
  const hasDeviceFlow = !withKey && (await open.call(getSignIn, { query: { tenant } })).device;
  if (!withKey && !hasDeviceFlow) tell(`${url} offers no sign-in for a terminal, so this takes a key.`);
  const signedIn = hasDeviceFlow ? await signInElsewhere(open, tenant) : undefined;
  const key = signedIn?.token ?? (await readSecret('Key')).trim();
  if (!/^[!-~]+$/.test(key)) throw new TenonError('invalid_request', 'Expected a key: one word of ASCII.');

  const who = await new TenonClient({ url, key }).call(describeCredential);
  const codes = who.tenants.map(({ code }) => code);
  // A stored key would be used in place of the sign-in.
  const credential = signedIn
    ? { login: { ...signedIn, tenant }, key: undefined, admin_key: undefined, tenant }
    : who.platform_admin
      ? { admin_key: key }
      : { key, tenant: undefined };
  saveContext(name, { url, ...credential });
  editConfig(['current'], name);

  const roles = [
    ...(who.platform_admin ? ['platform admin'] : []),
    ...who.tenants.map((t) => `${t.role} of ${t.code}`),
  ];
  print(
    { context: name, url, ...who },
    `Signed in to ${name} as ${who.name ?? 'a key'} (${roles.join(', ') || 'no role'}).`,
  );
  if (codes.length > 1 && !tenant)
    tell(`Choose a tenant with: tenon context set ${name} --tenant ${codes[0]}`);
}

/** The device flow of RFC 8628, which the gateway carries to the issuer. */
async function signInElsewhere(open: TenonClient, tenant?: string): Promise<Omit<SignedIn, 'status'>> {
  const device = await open.call(startDeviceSignIn, { body: { tenant } });
  tell(`Open ${device.verification_uri_complete ?? device.verification_uri}`);
  tell(`and confirm the code ${device.user_code}. Waiting…`);
  const body = { grant: 'device', tenant, device_code: device.device_code } as const;
  const deadline = Date.now() + device.expires_in * 1000;
  for (let seconds = Math.max(device.interval, 1); Date.now() < deadline;) {
    await sleep(seconds * 1000);
    const answer = await open.call(finishSignIn, { body });
    if (answer.status === 'slow_down') seconds += 5;
    if (answer.status !== 'signed_in') continue;
    const { status: _, ...signedIn } = answer;
    return signedIn;
  }
  throw new TenonError('unauthenticated', 'The code has expired. Run `tenon login` again.');
}
