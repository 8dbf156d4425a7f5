import type { Json } from '@tenon/testing';
import ipaddr from 'ipaddr.js';

export interface Pod {
  namespace: string;
  labels: Record<string, string>;
}

/** A pod, or an address outside the pod network. */
export type End = Pod | string;

/** Judges connections as Kubernetes specifies for NetworkPolicy. */
export class Network {
  constructor(private readonly objects: Json[]) {}

  /** Both ends must permit it. */
  allows(from: End, to: End, port: number, protocol: string = 'TCP'): boolean {
    return (
      this.permits(from, 'egress', to, port, protocol) && this.permits(to, 'ingress', from, port, protocol)
    );
  }

  private permits(
    self: End,
    direction: 'ingress' | 'egress',
    other: End,
    port: number,
    protocol: string,
  ): boolean {
    if (typeof self === 'string') return true;
    const policies = this.objects.filter(
      ({ kind, metadata, spec }) =>
        kind === 'NetworkPolicy' &&
        metadata.namespace === self.namespace &&
        selects(spec.podSelector, self.labels) &&
        spec.policyTypes.some((type: string) => type.toLowerCase() === direction),
    );
    const matches = (rule: Json): boolean =>
      emptyOrSome(rule.ports, (open) => open.port === port && (open.protocol ?? 'TCP') === protocol) &&
      emptyOrSome(rule[direction === 'egress' ? 'to' : 'from'], (peer) =>
        this.covers(peer, other, self.namespace),
      );
    return policies.length === 0 || policies.some(({ spec }) => spec[direction]?.some(matches));
  }

  private covers({ ipBlock, namespaceSelector, podSelector = {} }: Json, end: End, home: string): boolean {
    if (typeof end === 'string') {
      const within = (cidr: string): boolean => {
        const [address, range] = [ipaddr.parse(end), ipaddr.parseCIDR(cidr)];
        return address.kind() === range[0].kind() && address.match(range);
      };
      return Boolean(ipBlock) && within(ipBlock.cidr) && !ipBlock.except?.some(within);
    }
    if (ipBlock || !selects(podSelector, end.labels)) return false;
    if (!namespaceSelector) return end.namespace === home;
    const made = this.objects.find(
      ({ kind, metadata }) => kind === 'Namespace' && metadata.name === end.namespace,
    );
    return selects(namespaceSelector, {
      ...made?.metadata.labels,
      'kubernetes.io/metadata.name': end.namespace,
    });
  }
}

function emptyOrSome(list: Json[] | undefined, matches: (item: Json) => boolean): boolean {
  return !list?.length || list.some(matches);
}

function selects({ matchLabels = {}, matchExpressions = [] }: Json, labels: Record<string, string>): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }: Json) => {
      if (operator !== 'In') throw new Error(`The operator ${operator} is not modelled.`);
      return values.includes(labels[key]);
    })
  );
}
