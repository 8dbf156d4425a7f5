import ipaddr from 'ipaddr.js';
import { z } from 'zod';

export type HostRule = { port?: number } & (
  | { name: string }
  | { range: [ipaddr.IPv4 | ipaddr.IPv6, number] }
);

/** Reads `host`, `*.domain`, an address or a CIDR, each with an optional `:port`; IPv6 in brackets if it has one. */
export function parseHostRule(text: string): HostRule | undefined {
  const withPort = /^(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?$/.exec(text);
  const host = withPort?.[1] ?? withPort?.[2] ?? text;
  const port = withPort?.[3] === undefined ? undefined : Number(withPort[3]);
  if (port !== undefined && (port < 1 || port > 65_535)) return undefined;
  if (ipaddr.isValidCIDR(host)) return { port, range: ipaddr.parseCIDR(host) };
  if (ipaddr.isValid(host)) {
    const address = ipaddr.process(host);
    return { port, range: [address, address.kind() === 'ipv4' ? 32 : 128] };
  }
  return /^(\*\.)?[\w-]+(\.[\w-]+)*$/.test(host) ? { port, name: host.toLowerCase() } : undefined;
}

export const HostPattern = z
  .string()
  .max(300)
  .refine(
    parseHostRule,
    'Expected a host or CIDR with an optional :port, such as db.internal:443 or 10.0.0.0/8',
  );

export const HttpUrl = z
  .url({ protocol: /^https?$/, abort: true, error: 'Expected an http:// or https:// URL' })
  .max(2048)
  .refine((url) => !new URL(url).username && !new URL(url).password, 'A URL may not hold credentials');
