import type { RunContext } from '../../loop/run.ts';
import { redactJson } from '../../permissions/redacted.ts';

/** A call that changes something, by its real name, as it is about to be let through or put to a person. */
export interface ReviewedCall {
  run: RunContext;
  name: string;
  input: Record<string, unknown>;
}

/** The judge is shown this much of a call's input. */
const shownCharacters = 16_000;

export function showCall({ run, name, input }: ReviewedCall): { tool: string; input: string; cut?: true } {
  const json = JSON.stringify(redactJson(run.config, input));
  return {
    tool: name,
    input: json.slice(0, shownCharacters),
    ...(json.length > shownCharacters && { cut: true }),
  };
}
