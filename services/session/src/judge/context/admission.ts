import { Injectable } from '@nestjs/common';
import { featureOptions, matchesWildcard, type ToolResult, truncate } from '@tenon/contracts';
import type { Feature } from '../../loop/feature.ts';
import type { RunContext } from '../../loop/run.ts';
import type { ToolCall } from '../../loop/tool.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import type { Point } from '../point.ts';
import { foldRepeats } from './fold.ts';
import { recallToolName } from './recall.ts';

/** A chunk with one of these stays, whatever the judge says. */
const failure = /error|fail|fatal|panic|exception|traceback|denied|refused|timed out|ERR!|[✗✖×]/i;

interface LongResult {
  run: RunContext;
  call: ToolCall;
  chunks: string[];
  /** The characters that folding has taken out. */
  folded: number;
}

const admission: Point<LongResult, { folded: number; dropped?: number[] }> = {
  id: 'tool.admission',
  waitMs: 4000,
  ask: ({ run, call, chunks }) => ({
    state: { ...taskOf(run), tool: call.name, input: truncate(JSON.stringify(call.input), 1000) },
    questions: Object.fromEntries(
      droppable(chunks).map((index) => [
        index,
        {
          type: 'boolean',
          subject: chunks[index],
          instructions: 'Does the agent need this part of the call’s output for its task?',
        },
      ]),
    ),
  }),
  decide(answers, result) {
    const dropped = droppable(result.chunks).filter((index) => answers.yes(String(index)) === false);
    return dropped.length > 0 ? { folded: result.folded, dropped } : this.fallback?.(result);
  },
  fallback: ({ folded }) => (folded > 0 ? { folded } : undefined),
};

/** Output opens with what it is, and closes with how it went. */
function droppable(chunks: string[]): number[] {
  return [...chunks.keys()].slice(1, -1).filter((index) => !failure.test(chunks[index] ?? ''));
}

/** Decides once, as a long result arrives, what the model is shown of it. So no earlier request is changed. */
@Injectable()
export class Admission implements Feature {
  constructor(private readonly judge: Judge) {}

  afterTool(run: RunContext, call: ToolCall, { output }: ToolResult): Promise<undefined> | undefined {
    const options = featureOptions(run.agent, 'admission');
    if (!options || output.length < options.min_chars || run.kind === 'tool') return undefined;
    if ([recallToolName, ...options.pass_through].some((tool) => matchesWildcard(tool, call.name)))
      return undefined;
    // First, since a secret of several lines would not be found once it is cut.
    const whole = run.config.redact(output);
    const text = foldRepeats(whole);
    const chunks = chunksOf(text, Math.max(options.chunk_chars, text.length / options.max_chunks));
    const result = { run, call, chunks, folded: whole.length - text.length };

    return this.judge.decide(run, admission, result, options.wait_ms).then((outcome) => {
      if (!outcome) return undefined;
      const { dropped = [] } = outcome;
      const shown = chunks.map((chunk, index) =>
        !dropped.includes(index) ? chunk : dropped.includes(index - 1) ? '' : '[…]\n',
      );
      const note =
        dropped.length > 0
          ? `\n[Parts are left out. ${recallToolName} with the id ${call.call_id} gives the whole.]`
          : '';
      run.record({ type: 'context.admitted', data: { call_id: call.call_id, text: shown.join('') + note } });
      return undefined;
    });
  }
}

/** Whole lines, at least `size` characters of them. */
function chunksOf(text: string, size: number): string[] {
  const chunks = [''];
  for (const line of text.split(/(?<=\n)/)) {
    const last = chunks.pop() ?? '';
    chunks.push(...(last.length >= size ? [last, line] : [last + line]));
  }
  return chunks;
}
