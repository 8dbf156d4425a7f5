import {
  AnswerStyle,
  createJudgement,
  hasCode,
  JudgePoint,
  listDecisions,
  messageOf,
  summarizeDecisions,
} from '@tenon/contracts';
import { type Command, Option } from 'commander';
import { withLimit } from '../client/arguments.ts';
import { call, listAll } from '../client/connect.ts';
import { print, printTable, shortTime, table } from '../client/output.ts';
import { type Case, readCases } from '../judge/cases.ts';
import { marksOf, scoreOf, type Trial } from '../judge/score.ts';

interface Candidate {
  model?: string;
  answers?: AnswerStyle;
}

export function define(command: Command): void {
  command
    .command('eval')
    .description('score a judge on your labelled cases')
    .argument('<file>', 'YAML, JSON or JSON Lines')
    .option('--model <model>', 'instead of the tenant’s judge')
    .addOption(new Option('--answers <style>', 'how the model answers').choices(AnswerStyle.options))
    .action(evaluate);

  withLimit(command.command('decisions').description('list the ledger, newest first'))
    .addOption(new Option('--point <id>').choices(JudgePoint.options))
    .option('--run <id>')
    .option('--differs', 'only where the judge called for something else than the rules')
    .action(
      async ({
        point,
        run,
        differs,
        limit,
      }: {
        point?: JudgePoint;
        run?: string;
        differs?: true;
        limit: number;
      }) =>
        printTable(
          await listAll(
            listDecisions,
            { query: { point, run_id: run, differs: differs && 'true' } },
            { most: limit },
          ),
          {
            at: ({ at }) => shortTime(at),
            point: (decision) => decision.point,
            mode: ({ mode }) => mode,
            source: ({ reason }) => (reason ? `rules (${reason})` : 'judge'),
            outcome: ({ outcome }) => JSON.stringify(outcome),
            judged: ({ judged }) => JSON.stringify(judged),
          },
        ),
    );

  command
    .command('summary')
    .description('count, by point, what the judge changed or would have changed in the last week')
    .action(async () =>
      printTable((await call(summarizeDecisions)).data, {
        point: ({ point }) => point,
        mode: ({ mode }) => mode,
        decisions: ({ decisions }) => decisions,
        differs: ({ differs }) => differs,
        unanswered: ({ unanswered }) => unanswered,
        'mean ms': ({ mean_latency_ms }) => mean_latency_ms,
        usd: ({ cost_usd }) => cost_usd,
      }),
    );
}

/** One case at a time, so that the latency is what a run would see. */
async function evaluate(file: string, candidate: Candidate): Promise<void> {
  const trials: Trial[] = [];
  for (const each of await readCases(file)) trials.push(await put(each, candidate));
  const scores = [...Map.groupBy(trials, ({ point }) => point)].map(([point, some]) => scoreOf(point, some));
  const wrong = trials.flatMap(marksOf).filter(({ verdict }) => verdict === 'wrong');
  const failed = trials.flatMap(({ line, error }) => (error ? [{ line, error }] : []));
  const lines = [
    ...wrong.map(
      ({ line, question, expected, answer }) =>
        `${file}:${line}: ${question}: expected ${expected}, and got ${answer}`,
    ),
    ...failed.map(({ line, error }) => `${file}:${line}: ${error}`),
    table(scores, {
      point: ({ point }) => point,
      right: ({ right }) => right,
      wrong: (score) => score.wrong,
      unsure: ({ unsure }) => unsure,
      failed: (score) => score.failed,
      brier: ({ brier }) => brier?.toFixed(3),
      'median ms': ({ median_ms }) => median_ms,
      usd: ({ cost_usd }) => cost_usd.toFixed(6),
    }),
  ];
  print({ scores, wrong, failed }, lines.join('\n'));
}

async function put(each: Case, candidate: Candidate): Promise<Trial> {
  const questions = Object.fromEntries(Object.entries(each.questions).filter(([id]) => id in each.expected));
  try {
    return {
      ...each,
      judgement: await call(createJudgement, { body: { state: each.state, questions, ...candidate } }),
    };
  } catch (error) {
    // Any other failure, such as a spent budget, says nothing of the judge and would repeat for every case.
    if (!hasCode(error, 'provider_error') && !hasCode(error, 'context_overflow')) throw error;
    return { ...each, error: messageOf(error) };
  }
}
