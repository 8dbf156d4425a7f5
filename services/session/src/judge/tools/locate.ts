import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  certainty,
  featureOptions,
  type FileCandidate,
  findCandidates,
  LocateOptions,
  locateTool,
  type ToolResult,
} from '@tenon/contracts';
import type { Feature, Setup } from '../../loop/feature.ts';
import type { RunContext } from '../../loop/run.ts';
import { defineTool, type Tool } from '../../loop/tool.ts';
import { WorkspacesService } from '../../workspaces/workspaces.service.ts';
import { Judge } from '../judge.ts';
import { isJudged } from '../modes.ts';
import type { Point } from '../point.ts';

const segmenter = new Intl.Segmenter(undefined, { granularity: 'word' });

/** The places of the candidates that may fit, best first. */
const locating: Point<{ description: string; candidates: FileCandidate[] }, number[]> = {
  id: 'files.locate',
  waitMs: 10_000,
  ask: ({ description, candidates }) => ({
    state: { wanted: description },
    questions: Object.fromEntries(
      candidates.map(({ path, excerpt }, index) => [
        index,
        {
          type: 'boolean',
          subject: `${path}\n${excerpt}`,
          instructions: 'Is this file, shown by its path and a few lines, one that is wanted?',
        },
      ]),
    ),
  }),
  decide: (answers, { candidates }) =>
    [...candidates.keys()]
      .filter((index) => answers.number(String(index)) > certainty.no)
      .toSorted((a, b) => answers.number(String(b)) - answers.number(String(a))),
};

/** Finds files by a description: shared words nominate them, and the judge ranks those. */
@Injectable()
export class Locate implements Feature {
  private readonly tool: Tool = {
    ...defineTool('locate', locateTool, { run: ({ input }, run) => this.locate(run, input.description) }),
    // It reads every file, as a search does.
    judgedAs: ({ description }) => ({ name: 'search_files', input: { path: '.', pattern: description } }),
  };

  constructor(
    private readonly judge: Judge,
    private readonly workspaces: WorkspacesService,
    private readonly bus: Bus,
  ) {}

  /** Without a judge it adds little to `search_files`, so an agent must ask for it. */
  beforeRun(run: RunContext, setup: Setup): void {
    if (run.agent.features.locate ?? isJudged(run, 'files.locate')) setup.tools.push(this.tool);
  }

  private async locate(run: RunContext, description: string): Promise<ToolResult> {
    const options = featureOptions(run.agent, 'locate') ?? LocateOptions.parse({});
    const wanted = { words: wordsOf(description), limit: options.candidates };
    const candidates = await this.workspaces.reach(run, (ref, at) =>
      this.bus.call(findCandidates, { ...ref, ...wanted }, { ...at, timeoutMs: Infinity }),
    );
    const order = await this.judge.decide(run, locating, { description, candidates }, options.wait_ms);
    const paths = (order ?? [...candidates.keys()])
      .slice(0, options.results)
      .map((index) => candidates[index]?.path);
    return { status: 'ok', output: paths.join('\n') || 'No file fits.' };
  }
}

/** Cut short, so that "retries" finds "retrying". */
function wordsOf(description: string): string[] {
  const words = [...segmenter.segment(description.toLowerCase())].filter(({ isWordLike }) => isWordLike);
  const telling = words.map(({ segment }) => segment).filter((word) => !/^[a-z]{1,2}$/.test(word));
  return [...new Set(telling.map((word) => word.slice(0, Math.max(4, word.length - 3))))].slice(0, 30);
}
