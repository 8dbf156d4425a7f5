import {
  type AgentFeatures,
  type AgentSpec,
  featureOptions,
  type Lineage,
  matchesWildcard,
  type SandboxGrants,
} from '@tenon/contracts';

/** Those that give a run access to what its owner has stored. */
const accessFeatures = ['memory', 'skills', 'prompt_files'] as const;

/** Patterns that name only what both lists name. */
export function commonPatterns(a: readonly string[], b: readonly string[]): string[] {
  const coveredBy = (wider: readonly string[]) => (pattern: string) =>
    wider.some((other) => matchesWildcard(other, pattern));
  return [...new Set([...a.filter(coveredBy(b)), ...b.filter(coveredBy(a))])];
}

/** An agent with no more than each of those above it has. Permission rules are joined at each call instead. */
export function asChild<Agent extends AgentSpec>(
  agent: Agent,
  lineage: Lineage,
  specOf: (name: string) => AgentSpec,
): Agent {
  return lineage.agents.map(specOf).reduce<Agent>(
    (child, parent) => ({
      ...child,
      tools: commonPatterns(child.tools, parent.tools),
      sandbox: commonGrants(child.sandbox, parent.sandbox),
      features: commonFeatures(child, parent),
    }),
    { ...agent, tools: commonPatterns(agent.tools, lineage.tools) },
  );
}

function secretsIn(text: string): string[] {
  return text.match(/\$\{secret:[^}]*\}/g) ?? [];
}

function commonGrants(child: SandboxGrants, parent: SandboxGrants): SandboxGrants {
  const held = new Set([...Object.values(parent.env), ...Object.values(parent.files)].flatMap(secretsIn));
  const onlyHeld = (grants: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(grants).filter(([, value]) => secretsIn(value).every((secret) => held.has(secret))),
    );
  return {
    hosts: child.hosts.includes('*')
      ? parent.hosts
      : child.hosts.filter((host) => parent.hosts.includes('*') || parent.hosts.includes(host)),
    env: onlyHeld(child.env),
    files: onlyHeld(child.files),
  };
}

function commonFeatures(child: AgentSpec, parent: AgentSpec): AgentFeatures {
  const features = { ...child.features };
  for (const name of accessFeatures) if (!featureOptions(parent, name)) features[name] = false;
  const [own, above] = [featureOptions(child, 'delegation'), featureOptions(parent, 'delegation')];
  features.delegation =
    own && above
      ? {
          ...own,
          max_tasks: Math.min(own.max_tasks, above.max_tasks),
          concurrency: Math.min(own.concurrency, above.concurrency),
          max_depth: Math.min(own.max_depth, above.max_depth),
          agents: commonPatterns(own.agents, above.agents),
          models: own.models.filter((model) => above.models.includes(model)),
        }
      : false;
  return features;
}
