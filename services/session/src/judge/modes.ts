import {
  agents,
  type AgentSpec,
  type FeatureName,
  type FeatureOptions,
  featureOptions,
  JudgeMode,
  type JudgePoint,
} from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import type { RunContext } from '../loop/run.ts';

type Configured = Pick<RunContext, 'agent' | 'config' | 'options'>;

/** These can only stop a call or withhold text. */
const protective: JudgePoint[] = ['tool.risk', 'tool.constraint', 'tool.injection'];
/** Choosing the permission mode `judge`, or calling one of these tools, is asking for the judge's answer. */
const activeUnlessSet: JudgePoint[] = ['tool.approval', 'judge.items', 'files.locate'];

export function hasJudge({ settings }: TenantConfig): boolean {
  return settings.models.judge !== null || settings.judge.service !== undefined;
}

/** The narrowest setting wins. A judge that nobody has tried starts in shadow. */
export function modeOf(run: Configured, point: JudgePoint): JudgeMode {
  const tenant = run.config.settings.judge;
  const inherited =
    tenant.points[point] ?? tenant.mode ?? (activeUnlessSet.includes(point) ? 'active' : 'shadow');
  const of = ({ judge }: AgentSpec): JudgeMode => judge?.points[point] ?? judge?.mode ?? inherited;
  if (point !== 'tool.approval' && !protective.includes(point)) return of(run.agent);
  const modes = JudgeMode.options.filter((mode) => bindingAgents(run).some((agent) => of(agent) === mode));
  return modes.at(point === 'tool.approval' ? 0 : -1) ?? inherited;
}

/** Whether the judge's answers count at this point. */
export function isJudged(run: Configured, point: JudgePoint): boolean {
  return hasJudge(run.config) && modeOf(run, point) === 'active';
}

/** A protection holds if any of these has it: neither a child nor an older revision is a way around one. */
export function bindingAgents({ agent, config, options }: Configured): AgentSpec[] {
  return [
    agent,
    ...[agent.name, ...(options.parent?.agents ?? [])].flatMap((name) => config.all(agents).get(name) ?? []),
  ];
}

/** The options of each binding agent that has the feature on, the run's own first. */
export function protections<Name extends FeatureName>(run: Configured, name: Name): FeatureOptions<Name>[] {
  return bindingAgents(run)
    .map((agent) => featureOptions(agent, name))
    .filter((options) => options !== undefined);
}
