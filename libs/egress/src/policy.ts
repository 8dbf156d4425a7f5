import type { HostRule } from '@tenon/contracts';
import ipaddr from 'ipaddr.js';

export interface Destination {
  /** As the URL names it. */
  host: string;
  port: number;
  /** What the host resolved to. */
  address: string;
}

export interface EgressPolicy {
  /** Private destinations that may be reached. */
  allowed: readonly HostRule[];
  /** Tenon's own servers. No rule opens them. */
  own: readonly Pick<Destination, 'address' | 'port'>[];
}

const globalUnicastV6 = ipaddr.parseCIDR('2000::/3');

export function isPublic(address: string): boolean {
  const parsed = ipaddr.process(address);
  return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(globalUnicastV6));
}

export function matchesRule(rule: HostRule, { host, port, address }: Destination): boolean {
  if (rule.port !== undefined && rule.port !== port) return false;
  if ('name' in rule) {
    const name = host.toLowerCase().replace(/\.$/, '');
    return rule.name.startsWith('*.') ? name.endsWith(rule.name.slice(1)) : name === rule.name;
  }
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  return parsed.kind() === rule.range[0].kind() && parsed.match(rule.range);
}

/** Every loopback address, and the unspecified one, leads to this machine. */
function machineOf(address: string): string {
  const parsed = ipaddr.process(address);
  return ['loopback', 'unspecified'].includes(parsed.range()) ? 'local' : parsed.toNormalizedString();
}

/** Why a destination is refused, or undefined if it may be reached. */
export function refusal(policy: EgressPolicy, destination: Destination): string | undefined {
  const { host, port, address } = destination;
  if (policy.own.some((own) => own.port === port && machineOf(own.address) === machineOf(address))) {
    return `${host}:${port} is one of Tenon's own servers.`;
  }
  if (isPublic(address) || policy.allowed.some((rule) => matchesRule(rule, destination))) return undefined;
  return `${host}:${port} is not a public address. The operator can list it in TENON_EGRESS_ALLOW, or in the tenant's egress_allow.`;
}
