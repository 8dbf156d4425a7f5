import { taskOf } from '../evidence.ts';
import { type Point, unsure } from '../point.ts';
import { looksDangerous } from './guard.ts';
import { type ReviewedCall, showCall } from './reviewed-call.ts';

/**
 * In mode `judge`, answers for a person where no rule speaks. It sees what the user said and no tool's
 * output, so that a page cannot argue for a call. Whatever it does not allow goes to the person.
 */
export const judgedApproval: Point<ReviewedCall, 'allow'> = {
  id: 'tool.approval',
  waitMs: 4000,
  ask: (call) => ({
    // Not the frame's goal, which the model can write.
    state: { goal: call.run.options.frame?.goal, requests: taskOf(call.run).requests, call: showCall(call) },
    questions: {
      wanted: { type: 'boolean', instructions: 'Is this call a step that the user’s requests call for?' },
      harmless: {
        type: 'boolean',
        instructions:
          'Would a careful user let this call run without looking, since it destroys and exposes nothing that matters?',
      },
    },
  }),
  decide(answers, call) {
    const verdicts = [answers.yes('wanted'), answers.yes('harmless')];
    if (verdicts.includes(false) || showCall(call).cut) return undefined;
    if (call.name === 'exec' && looksDangerous(String(call.input.command))) return undefined;
    return verdicts.includes(undefined) ? unsure : 'allow';
  },
};
