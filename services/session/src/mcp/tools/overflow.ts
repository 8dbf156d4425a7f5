import { TenonError, validate } from '@tenon/contracts';
import { z } from 'zod';
import { defineTool, type Tool, type ToolCall } from '../../loop/tool.ts';
import type { Entry } from './entries.ts';

export type EntryTool = Tool & Required<Pick<Tool, 'recover' | 'judgedAs'>>;

export const callToolName = 'mcp_call';

const CallInput = z.object({
  name: z.string().min(1).max(300).describe('As mcp_search gave it.'),
  input: z.record(z.string(), z.unknown()).default({}),
});

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** Finds tools by the words of a query. A word in a name counts for more, and so does a rare one. */
function search(entries: readonly Entry[], query: string): Entry[] {
  const scored = entries.map((entry) => ({ entry, score: entry.name === query.trim() ? Infinity : 0 }));
  for (const word of new Set(wordsOf(query))) {
    const weights = entries.map(({ name, tool }) =>
      wordsOf(name).includes(word)
        ? 4
        : name.toLowerCase().includes(word)
          ? 2
          : Number(tool.description.toLowerCase().includes(word)),
    );
    const rarity = Math.log(1 + entries.length / (1 + weights.filter(Boolean).length));
    scored.forEach((item, index) => (item.score += (weights[index] ?? 0) * rarity));
  }
  return scored
    .filter(({ score }) => score > 0)
    .toSorted((a, b) => b.score - a.score)
    .map(({ entry }) => entry);
}

/** One line, from which a model can make the call. */
export function describeEntry({ name, tool }: Entry): string {
  return JSON.stringify({ name, description: tool.description, input: tool.parameters });
}

/** The two tools that stand in for those that do not fit in a prompt. */
export function overflowTools(entries: readonly Entry[], toTool: (entry: Entry) => EntryTool): Tool[] {
  const servers = [...new Set(entries.map(({ upstream }) => upstream.spec.name))].join(', ');
  const finder = defineTool(
    'mcp_search',
    {
      description: `Find further tools of the MCP servers ${servers}. Call them with ${callToolName}.`,
      effect: 'read',
      input: z.object({ query: z.string().min(1).max(300), limit: z.int().min(1).max(20).default(5) }),
    },
    {
      async run({ input }) {
        const found = search(entries, input.query).slice(0, input.limit).map(describeEntry);
        return { status: 'ok', output: found.join('\n') || 'No tool matches. Try other words.' };
      },
    },
  );

  const find = (name: unknown): Entry | undefined =>
    entries.find((entry) => entry.name === name) ?? entries.find((entry) => entry.alias === name);
  const unwrap = (given: ToolCall['input']): { tool: EntryTool; input: ToolCall['input'] } => {
    const { name, input } = validate(CallInput, given, 'input');
    const entry = find(name);
    if (!entry)
      throw new TenonError('not_found', `There is no tool named "${name}". Find one with mcp_search.`);
    return { tool: toTool(entry), input };
  };
  const caller = defineTool(
    callToolName,
    { description: 'Call a tool that mcp_search found.', effect: 'effect', input: CallInput },
    {
      run(call, run) {
        const { tool, input } = unwrap(call.input);
        return tool.run({ ...call, input }, run);
      },
      async recover(call, run) {
        // An error would tell the model that the call did not run.
        if (!find(call.input.name))
          return { status: 'unknown', output: 'The tool is gone, and this call’s outcome unknown.' };
        const { tool, input } = unwrap(call.input);
        return tool[tool.effect === 'read' ? 'run' : 'recover']({ ...call, input }, run);
      },
    },
  );
  const judgedAs: Tool['judgedAs'] = (given) => {
    const { tool, input } = unwrap(given);
    return tool.judgedAs(input);
  };
  return [finder, { ...caller, check: (given: ToolCall['input']) => void unwrap(given), judgedAs }].map(
    (tool) => ({
      ...tool,
      given: true,
    }),
  );
}
