import { Mistakes } from '../files/mistakes.ts';

const [start, end] = ['<!-- tenon:start -->', '<!-- tenon:end -->'];

const rules = `${start}
## Delegating to Tenon

\`tenon init\` rewrites this section, so put your own rules outside it.

- The MCP server \`tenon\` has a worker that edits a copy of this project, runs its checks and returns a patch.
- Delegate an implementation or a fix that is bounded and that a check can confirm. Keep design, unclear requirements and tiny edits. If the user says who should do a task, follow that.
- Call \`get_capabilities\` once. In \`submit_task\`, give all that the worker must know, since it sees nothing of this conversation, with \`acceptance\` and narrow \`allowed_paths\`.
- Send the same \`request_id\` when you repeat a call. Do not resubmit a failed task unchanged under a new one.
- Wait with \`get_task\` and \`wait_seconds: 20\`, and leave the task's files alone meanwhile. To take over, call \`cancel_task\` and wait until it has ended.
- \`ready_for_review\` means only that the checks passed. Read the whole patch, apply the file in \`artifacts.patch\` with \`git apply\`, and run the checks again.
- On \`needs_primary\`, read \`handoff\` and the checks' output, then finish from the partial patch or submit a smaller task.
${end}`;

export function withRules(text: string, file: string): string {
  const lines = text.split('\n');
  const marks = lines.flatMap((line, index) => ([start, end].includes(line.trim()) ? [index] : []));
  const [first, last = 0] = marks;
  if (first === undefined)
    return text.trim() === '' ? `${rules}\n` : `${text.replace(/\n*$/, '')}\n\n${rules}\n`;
  if (marks.map((index) => lines[index]?.trim()).join() === [start, end].join())
    return lines.toSpliced(first, last - first + 1, rules).join('\n');
  throw new Mistakes([{ file, line: first + 1, message: `Expected one ${start}, and then one ${end}.` }]);
}
