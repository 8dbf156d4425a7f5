import { z } from 'zod';
import { CompactionOptions } from './context/compaction.ts';
import { DelegationOptions } from './delegation/children.ts';
import { GoalOptions } from './delegation/goal.ts';
import { BoardOptions } from './judge/board.ts';
import {
  AdmissionOptions,
  CacheWarmingOptions,
  DisclosureOptions,
  ForgettingOptions,
  NotifyOptions,
  VerbatimCompactionOptions,
} from './judge/context.ts';
import { LessonsOptions } from './judge/lessons.ts';
import { ConstraintsOptions, GuardOptions, InjectionOptions, JudgedApprovalOptions } from './judge/safety.ts';
import {
  ChildRoutingOptions,
  CompletionOptions,
  ContinuationOptions,
  InterjectionOptions,
  MonitorOptions,
  OutputRulesOptions,
  PreflightOptions,
} from './judge/steering.ts';
import { JudgeItemsOptions, LocateOptions } from './judge/tools.ts';
import { MemoryOptions } from './memory/settings.ts';

/** What an agent's `features` can name. Each option has a default, so that `true` is enough to turn one on. */
const catalogue = {
  compaction: feature(CompactionOptions, true),
  delegation: feature(DelegationOptions, true),
  frame: feature(z.strictObject({}), true),
  goal: feature(GoalOptions, true),
  memory: feature(MemoryOptions, true),
  prompt_files: feature(z.strictObject({}), true),
  skills: feature(z.strictObject({}), true),

  guard: feature(GuardOptions, true),
  judged_approval: feature(JudgedApprovalOptions, true),
  constraints: feature(ConstraintsOptions, true),
  injection: feature(InjectionOptions, true),
  admission: feature(AdmissionOptions, true),
  forgetting: feature(ForgettingOptions, true),
  verbatim_compaction: feature(VerbatimCompactionOptions, false),
  skill_disclosure: feature(DisclosureOptions, true),
  tool_disclosure: feature(DisclosureOptions, true),
  notify: feature(NotifyOptions, true),
  cache_warming: feature(CacheWarmingOptions, true),
  preflight: feature(PreflightOptions, true),
  interjection: feature(InterjectionOptions, true),
  monitor: feature(MonitorOptions, true),
  completion: feature(CompletionOptions, true),
  continuation: feature(ContinuationOptions, true),
  child_routing: feature(ChildRoutingOptions, true),
  output_rules: feature(OutputRulesOptions, false),
  board: feature(BoardOptions, false),
  judge_items: feature(JudgeItemsOptions, true),
  locate: feature(LocateOptions, true),
  lessons: feature(LessonsOptions, true),
};

type Catalogue = typeof catalogue;
export type FeatureName = keyof Catalogue;
export type FeatureOptions<Name extends FeatureName> = Catalogue[Name]['defaults'];
export type AgentFeatures = { [Name in FeatureName]?: boolean | FeatureOptions<Name> };

function feature<Options>(
  options: z.ZodType<Options>,
  onByDefault: boolean,
): { schema: z.ZodType; defaults: Options; onByDefault: boolean } {
  const schema = z.union([z.boolean(), options]).optional();
  return {
    schema: schema.describe(onByDefault ? 'On unless false.' : 'Off unless set.'),
    defaults: options.parse({}),
    onByDefault,
  };
}

export const AgentFeatures = z
  .strictObject(Object.fromEntries(Object.entries(catalogue).map(([name, { schema }]) => [name, schema])))
  .describe('For each feature: false, true, or its options.') as z.ZodType<AgentFeatures, AgentFeatures>;

/** Undefined when the feature is off. */
export function featureOptions<Name extends FeatureName>(
  agent: { features: AgentFeatures },
  name: Name,
): FeatureOptions<Name> | undefined {
  const { defaults, onByDefault } = catalogue[name];
  const chosen: boolean | FeatureOptions<Name> = agent.features[name] ?? onByDefault;
  if (typeof chosen !== 'boolean') return chosen;
  return chosen ? defaults : undefined;
}
