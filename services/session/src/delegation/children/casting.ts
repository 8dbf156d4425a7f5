import { Injectable } from '@nestjs/common';
import {
  agents,
  type AgentSpec,
  type DelegatedTask,
  type DelegationOptions,
  type Document,
  matchesWildcard,
  TenonError,
} from '@tenon/contracts';
import type { RunContext } from '../../loop/run.ts';

export interface Choices {
  agents: Document<AgentSpec>[];
  /** Cheapest first. */
  models: string[];
}

export interface Cast {
  agent: string;
  /** Null for the agent's own. */
  model: string | null;
}

/** Fills in what a task leaves open. What it answers is checked like the parent's own choice. */
export type Adviser = (
  run: RunContext,
  task: DelegatedTask,
  choices: Choices,
) => Promise<Pick<DelegatedTask, 'agent' | 'model'> | undefined>;

export function choicesOf({ agent, config, caller }: RunContext, options: DelegationOptions): Choices {
  const isOffered = (name: string): boolean =>
    options.agents.some((pattern) => matchesWildcard(pattern, name)) &&
    (caller.token?.agents.includes(name) ?? true);
  const { fast } = config.settings.models;
  return {
    agents: [...config.all(agents).values()].filter(({ name }) => name === agent.name || isOffered(name)),
    models: [...new Set([...(fast ? [fast] : []), ...options.models])],
  };
}

export function checkTask({ agent, model }: DelegatedTask, position: number, choices: Choices): void {
  const check = (field: string, chosen: string | undefined, offered: string[]): void => {
    if (chosen === undefined || offered.includes(chosen)) return;
    const advice = offered.length > 0 ? `Use one of ${offered.join(', ')}, or leave` : 'Leave';
    throw new TenonError(
      'invalid_request',
      `tasks.${position}.${field}: "${chosen}" is not on offer. ${advice} it out.`,
    );
  };
  const names = choices.agents.map(({ name }) => name);
  check('agent', agent, names);
  check('model', model, choices.models);
}

/** Chooses each child's agent and model. */
@Injectable()
export class Casting {
  adviser?: Adviser;

  async cast(run: RunContext, task: DelegatedTask, position: number, choices: Choices): Promise<Cast> {
    const advice = task.agent && task.model ? undefined : await this.adviser?.(run, task, choices);
    const agent = task.agent ?? advice?.agent ?? run.agent.name;
    const model = task.model ?? advice?.model;
    checkTask({ ...task, agent, model }, position, choices);
    const hasOwnModel = agent !== run.agent.name && run.config.all(agents).get(agent)?.model;
    return { agent, model: model ?? (hasOwnModel ? null : (run.session.model ?? run.agent.model ?? null)) };
  }
}
