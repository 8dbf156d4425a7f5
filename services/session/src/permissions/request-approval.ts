import { z } from 'zod';
import { eventsOf } from '../loop/history.ts';
import { defineTool, type Tool } from '../loop/tool.ts';

const spec = {
  description: 'Ask a person whether to go on.',
  effect: 'read',
  input: z.object({ question: z.string().min(1).max(10_000), details: z.unknown().optional() }),
} as const;

/** An approval as a step of its own. The asking is all that it does, so it runs only once that is answered. */
export const requestApproval: Tool = {
  ...defineTool('request_approval', spec, {
    run: async (_call, run) => {
      const reason = eventsOf(run, 'approval.resolved').at(-1)?.data.reason;
      return { status: 'ok', output: reason ? `Approved. ${reason}` : 'Approved.' };
    },
  }),
  alwaysAsks: true,
};
