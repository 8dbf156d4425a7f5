import { type Asked, type Scripted, steps } from '@tenon/testing/provider/script';

export const requests = {
  recall: 'Which database does checkout use?',
  act: 'Write the postmortem.',
  explain: 'Explain how a run survives a crash.',
};

const explanation = [
  'A run is a row in Postgres, and a worker only holds a lease on it. ',
  'When the worker dies, the lease runs out and another takes the run over. ',
  'This answer was cut off after its first sentence, and you are reading it whole, once.',
];

/** The stand-in for a model. Its first explanation hangs until the worker that asked for it has gone. */
export function demoScript(onHanging: () => void): (asked: Asked) => Scripted | Promise<Scripted> {
  let hasHung = false;
  const scenes = {
    [requests.recall]: steps(
      { calls: [{ name: 'memory_search', input: { query: 'checkout database' } }] },
      ({ results }) => /Checkout uses[^.]*\./.exec(results.join())?.[0] ?? 'I know nothing about that.',
    ),
    [requests.act]: steps(
      {
        calls: [
          { name: 'exec', input: { command: 'echo "# Postmortem" > postmortem.md && wc postmortem.md' } },
        ],
      },
      ({ results }) => `The command ran in the sandbox and printed: ${results.join().trim()}`,
    ),
    [requests.explain]: ({ hungUp }: Asked): Scripted => {
      if (hasHung) return { text: explanation };
      hasHung = true;
      onHanging();
      return {
        text: [explanation[0] ?? '', new Promise((resolve) => hungUp.addEventListener('abort', resolve))],
      };
    },
    'Check the disk.': () => 'The disk is fine, says the script.',
  };
  return (asked) => {
    // Recalled memory and the time come in blocks of their own, around the user's message.
    const scene = Object.entries(scenes).findLast(([request]) => asked.input.includes(request))?.[1];
    return scene?.(asked) ?? `I am a script, not a model. I can answer: ${Object.values(requests).join(' ')}`;
  };
}
