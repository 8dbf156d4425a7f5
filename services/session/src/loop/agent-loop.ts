import { matchesWildcard, type ModelAnswer, TenonError, textOf } from '@tenon/contracts';
import type { Feature, Setup } from './feature.ts';
import { eventsOf } from './history.ts';
import { buildPrompt } from './prompt.ts';
import type { Completion, Outcome, RunContext } from './run.ts';
import { ToolRound } from './tool-round.ts';

/**
 * Carries a run on from wherever its history stands, until it ends or must wait. It keeps no state of
 * its own, so starting, resuming after an approval and recovering from a crash are one and the same.
 */
export async function agentLoop(run: RunContext, features: readonly Feature[]): Promise<void> {
  const setup = await setUp(run, features);
  for (;;) {
    const waiting_for = await new ToolRound(run, setup.tools, features).play();
    run.signal.throwIfAborted();
    const outcome: Outcome | undefined =
      waiting_for.length > 0
        ? { status: 'waiting', waiting_for }
        : run.kind === 'tool'
          ? outcomeOfTool(run)
          : await step(run, setup, features);
    if (outcome && (await run.finish(outcome))) return;
  }
}

export async function setUp(run: RunContext, features: readonly Feature[]): Promise<Setup> {
  const setup: Setup = { system: [run.agent.instructions], tools: [] };
  for (const feature of features) await feature.beforeRun?.(run, setup);
  const given = setup.tools.filter(
    (tool) => tool.given ?? run.agent.tools.some((pattern) => matchesWildcard(pattern, tool.definition.name)),
  );
  return { ...setup, tools: given };
}

/** One model call. Returns an outcome if the run should stop after it. */
async function step(
  run: RunContext,
  setup: Setup,
  features: readonly Feature[],
): Promise<Outcome | undefined> {
  for (const feature of features) {
    const outcome = await feature.perform?.(run, setup);
    if (outcome) return outcome;
  }
  const { max_steps } = run.agent.limits;
  if (eventsOf(run, 'message.assistant').length >= max_steps) {
    throw new TenonError(
      'step_limit',
      `The run reached its limit of ${max_steps} steps (the agent's limits.max_steps).`,
    );
  }
  await run.takeInput();
  const answer = await askModel(run, setup, features);
  if (answer.stop_reason === 'tool_calls' || answer.stop_reason === 'pause') return undefined;
  if (answer.stop_reason === 'refusal')
    throw new TenonError('model_refused', `${answer.model} refused to answer.`);

  for (const feature of features) if (await feature.beforeStop?.(run, answer)) return undefined;
  const completion: Completion = { status: 'completed', output: textOf(answer.parts) };
  return features.reduce((soFar, feature) => feature.conclude?.(run, soFar) ?? soFar, completion);
}

async function askModel(run: RunContext, setup: Setup, features: readonly Feature[]): Promise<ModelAnswer> {
  for (const feature of features) await feature.beforeModel?.(run, setup);
  const prompt = buildPrompt(run, setup);
  try {
    return await run.answer(prompt);
  } catch (error) {
    if (!(error instanceof TenonError) || run.signal.aborted) throw error;
    for (const feature of features) {
      if (await feature.onModelError?.(run, error, prompt)) return askModel(run, setup, features);
    }
    throw error;
  }
}

function outcomeOfTool(run: RunContext): Outcome {
  const { status, output = '' } = eventsOf(run, 'tool.completed').at(-1)?.data ?? {};
  if (status === 'ok') return { status: 'completed', output };
  return { status: 'failed', error: { code: 'tool_failed', message: output, details: { status } } };
}
