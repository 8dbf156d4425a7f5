import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type DelegatedTask, featureOptions, type Inquiry, truncate } from '@tenon/contracts';
import { Casting, type Choices } from '../../delegation/children/casting.ts';
import { Judge } from '../judge.ts';
import { type Point, unsure } from '../point.ts';

const mostRoles = 25;

interface Vacancy extends Choices {
  task: DelegatedTask;
}

/** The ladder of models is the cheaper ones and, at its top, the one that the child would have had. */
const routing: Point<Vacancy, Pick<DelegatedTask, 'agent' | 'model'>> = {
  id: 'delegate.routing',
  waitMs: 4000,
  ask({ task, agents, models }) {
    const questions: Inquiry['questions'] = {};
    const roles = agents
      .slice(0, mostRoles)
      .map(({ name, description, instructions }, index) => [
        index,
        `${name}: ${truncate(description ?? instructions, 300)}`,
      ]);
    if (!task.agent && roles.length > 1)
      questions.role = {
        type: 'choice',
        instructions: 'Which agent suits the task best?',
        criteria: Object.fromEntries(roles) as Record<string, string>,
      };
    if (!task.model && models.length > 0)
      questions.difficulty = {
        type: 'score',
        instructions: 'How much reasoning does the task take?',
        criteria: [
          'Mechanical: look up, list or copy.',
          'Routine work that needs some care.',
          'Hard: design, diagnosis or subtle changes.',
        ],
      };
    return { state: { task: truncate(task.input, 4000) }, questions };
  },
  decide(answers, { agents, models }) {
    const role = answers.choice('role');
    const rung = Math.round((answers.number('difficulty') / 2) * models.length);
    const cast = { agent: role === undefined ? undefined : agents[Number(role)]?.name, model: models[rung] };
    if (cast.agent ?? cast.model) return cast;
    return Number.isNaN(rung) ? unsure : undefined;
  },
};

/** Chooses a child's agent and model where its parent has left them open. */
@Injectable()
export class ChildRouting implements OnModuleInit {
  constructor(
    private readonly judge: Judge,
    private readonly casting: Casting,
  ) {}

  onModuleInit(): void {
    this.casting.adviser = async (run, task, choices) => {
      const options = featureOptions(run.agent, 'child_routing');
      return options && this.judge.decide(run, routing, { task, ...choices }, options.wait_ms);
    };
  }
}
