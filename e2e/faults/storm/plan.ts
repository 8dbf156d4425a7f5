import * as fc from 'fast-check';

export const services = [
  'gateway',
  'session',
  'model-router',
  'scheduler',
  'memory',
  'tool-executor',
] as const;
export type Service = (typeof services)[number];

export const serverFaults = [
  ['kill', 'postgres'],
  ['freeze', 'postgres'],
  ['kill', 'nats'],
  ['freeze', 'nats'],
  ['kill', 'valkey'],
  ['freeze', 'valkey'],
  ['empty', 'valkey'],
] as const;
export type Server = (typeof serverFaults)[number][1];

export const providerFaults = ['stall', 'refuse', 'throttle', 'cut off'] as const;
export type ProviderFault = (typeof providerFaults)[number];

export type Fault = { afterMs: number } & (
  | { kind: 'kill' | 'pause' | 'terminate'; target: Service; replica: number }
  | { kind: 'kill' | 'freeze' | 'empty'; target: Server }
  | { kind: ProviderFault; target: 'provider' }
);

/** `exec` and `charge` just run. `refund` waits for an approval. */
export type Step = 'exec' | 'charge' | 'refund' | 'list_files';

export interface Message {
  /** Unique, and also the idempotency key. */
  name: string;
  steps: Step[];
  decision: 'allow' | 'deny';
}

/** Its messages are sent without waiting for answers, so the later ones queue. */
export interface Conversation {
  tenant: TenantName;
  user: string;
  messages: Message[];
}

/** Faults that strike together, and the work that begins around them. */
export interface Round {
  faults: Fault[];
  conversations: Conversation[];
}

export const tenantNames = ['plain', 'busy', 'narrow', 'claude', 'poor', 'poor-users'] as const;
export type TenantName = (typeof tenantNames)[number];
export const users = ['ann', 'bob'];

/** Each kind of fault strikes each of its targets once in a cycle. */
const runsPerCycle = 350;

const shuffled = <Item>(items: readonly Item[]): fc.Arbitrary<Item[]> =>
  fc.shuffledSubarray([...items], { minLength: items.length });

const afterMs = fc.integer({ min: 500, max: 2000 });

/** One replica of each service meets this fault, `together` services at a time. */
function serviceFaults(kind: 'kill' | 'pause' | 'terminate', together: number): fc.Arbitrary<Fault[][]> {
  return shuffled(services)
    .chain((order) =>
      fc.tuple(
        ...order.map((target) => fc.record({ target: fc.constant(target), replica: fc.nat(1), afterMs })),
      ),
    )
    .map((victims) => [
      ...Map.groupBy(
        victims.map((victim) => ({ ...victim, kind })),
        (_, index) => Math.floor(index / together),
      ).values(),
    ]);
}

/** One fault for each round, or none. */
function oneARound(faults: readonly (readonly [string, string])[]): fc.Arbitrary<Fault[][]> {
  const rounds = serverFaults.map((_, index) => {
    const [kind, target] = faults[index] ?? [];
    return afterMs.map((ms) => (kind ? [{ kind, target, afterMs: ms } as Fault] : []));
  });
  return fc.tuple(...rounds).chain(shuffled);
}

const cycle: fc.Arbitrary<Fault[][]> = fc
  .tuple(
    oneARound(serverFaults),
    oneARound(providerFaults.map((kind) => [kind, 'provider'])),
    fc
      .tuple(serviceFaults('kill', 2), serviceFaults('pause', 3), serviceFaults('terminate', 3))
      .chain((groups) => shuffled(groups.flat())),
  )
  .map((lanes) => serverFaults.map((_, round) => lanes.flatMap((lane) => lane[round] ?? [])));

const draft = fc.record({
  steps: fc.array(fc.constantFrom<Step>('exec', 'charge', 'refund', 'list_files'), { maxLength: 3 }),
  decision: fc.constantFrom('allow', 'allow', 'deny'),
  startsConversation: fc.boolean(),
});

/** The seed decides the work, and the faults' order and delays. What they hit is still a matter of timing. */
export async function planStorm(seed: number, runs: number): Promise<Round[]> {
  const faults = (await fc.sample(cycle, { seed, numRuns: Math.ceil(runs / runsPerCycle) })).flat();
  const drafts = await fc.sample(draft, { seed, numRuns: runs });
  const conversations: Conversation[] = [];
  for (const [index, { startsConversation, ...message }] of drafts.entries()) {
    if (startsConversation || (conversations.at(-1)?.messages.length ?? 3) === 3) {
      const { length } = conversations;
      conversations.push({
        tenant: tenantNames[length % tenantNames.length] as TenantName,
        user: users[Math.floor(length / tenantNames.length) % users.length] as string,
        messages: [],
      });
    }
    conversations.at(-1)?.messages.push({ ...message, name: `job-${index}` });
  }
  const start = (round: number): number => Math.floor((round * conversations.length) / faults.length);
  return faults.map((ofRound, round) => ({
    faults: ofRound,
    conversations: conversations.slice(start(round), start(round + 1)),
  }));
}
