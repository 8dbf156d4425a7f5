import { Injectable } from '@nestjs/common';
import { featureOptions, type Guidance, PromptFileName, type PromptFiles, readsTeam } from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';
import type { Feature, Setup } from '../../loop/feature.ts';
import { promptFilesSource, standing } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { GuidanceCache } from '../guidance.ts';
import { changeNotice, noChanges } from './prompt-text.ts';

/**
 * Freezes the prompt files into the system prompt as an epoch begins. A later change would void the
 * provider's cache and signed thinking there, so it is told in the new turn, until the next epoch.
 */
@Injectable()
export class PromptFilesFeature implements Feature {
  constructor(private readonly guidance: GuidanceCache) {}

  async beforeModel(run: RunContext, setup: Setup): Promise<void> {
    if (run.config.guidanceVersion === 0) return;
    const isOn = featureOptions(run.agent, 'prompt_files') !== undefined;
    const withTeamMemory = readsTeam(run.config.settings.memory, run.session.owner);
    const files = isOn ? resolve(await this.guidance.of(run), withTeamMemory) : {};
    const { frozen, events, mark } = standing(run.history);
    if (!frozen && Object.keys(files).length === 0) return;

    const model = run.session.model ?? run.agent.model ?? run.config.settings.models.default;
    const tools = setup.tools.map(({ definition }) => definition);
    const basis = sha256(JSON.stringify([model, setup.system, tools, mark, isOn])).slice(0, 16);
    if (frozen?.basis !== basis) return run.record({ type: 'context.frozen', data: { basis, files } });

    const notices = events.flatMap(({ type, data }) =>
      type === 'context.added' && data.source === promptFilesSource ? [data.text] : [],
    );
    const text = changeNotice(frozen.files, files);
    if (text !== (notices.at(-1) ?? noChanges))
      run.record({ type: 'context.added', data: { source: promptFilesSource, text } });
  }
}

/** A scope's file replaces the team's. AGENTS.md holds the team's rules, so a scope can only add to it. */
function resolve({ team, own }: Guidance, withTeamMemory: boolean): PromptFiles {
  const [rules, added] = [team['AGENTS.md'], own['AGENTS.md']];
  const files: PromptFiles = {
    ...team,
    ...(!withTeamMemory && { 'MEMORY.md': '' }),
    ...own,
    'AGENTS.md':
      rules && added ? `${rules}\n\nWhere it does not conflict with the above:\n${added}` : rules || added,
  };
  return Object.fromEntries(
    PromptFileName.options.flatMap((name) => (files[name] ? [[name, files[name]]] : [])),
  );
}
