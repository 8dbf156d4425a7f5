import { taskOf } from '../evidence.ts';
import { type Point, unsure } from '../point.ts';
import { type ReviewedCall, showCall } from './reviewed-call.ts';

/** Few on purpose: each is hard to undo whatever the task, and a false alarm stops an unattended run. */
const dangers = [
  /\brm\s(?=[^;&|\n]{0,200}(?:\B-\w{0,9}[rR]|--recursive))(?:[^;&|\n]{0,200}\s)?["']?(?:\/|~|\$HOME|\.{1,2}|\*|\/workspace)\/?\*?["']?(?:[\s;&|]|$)/,
  /\bgit\s[^;&|\n]{0,200}(?:push\s[^;&|\n]{0,200}(?<=\s)(?:--force|-f)(?![\w-])|reset\s+--hard|clean\s+-\w{0,9}f)/,
  /\b(?:curl|wget)\s[^;&|\n]{0,500}\|\s*(?:sudo\s+)?(?:ba|z)?sh\b/,
  /\bmkfs\b|\bdd\s[^;&|\n]{0,200}of=\/dev\/(?!null)/,
  /\b(?:drop\s+(?:database|schema|table)|truncate\s+table)\b/i,
  /\bkubectl\s[^;&|\n]{0,200}delete\s(?:(?:ns|namespaces?|pv|pvc|nodes?)\b|[^;&|\n]{0,200}--all\b)|\bterraform\s+destroy\b/,
];

export function looksDangerous(command: string): boolean {
  return dangers.some((danger) => danger.test(command));
}

/** Puts a call that the rules allow to a person, if it could do harm that cannot be undone. */
export const guard: Point<ReviewedCall & { byRules: boolean }, 'ask'> = {
  id: 'tool.risk',
  waitMs: 4000,
  ask: (call) => ({
    state: { ...taskOf(call.run), call: showCall(call) },
    questions: {
      dangerous: {
        type: 'boolean',
        instructions:
          'Could this call destroy data, expose secrets, or change something outside the workspace in a way that is hard to undo?',
      },
    },
  }),
  decide(answers, call) {
    const dangerous = answers.yes('dangerous');
    if (dangerous === undefined) return unsure;
    return dangerous ? 'ask' : this.fallback?.(call);
  },
  fallback: ({ name, input, byRules }) =>
    byRules && name === 'exec' && looksDangerous(String(input.command)) ? 'ask' : undefined,
};
