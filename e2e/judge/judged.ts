import type { Inquiry, JudgeAnswers, JudgeDecision, JudgePoint, Question } from '@tenon/contracts';
import {
  type Endpoint,
  providerKey,
  type TenantOptions,
  type TestTenant,
  type TestTenon,
} from '@tenon/testing';
import { vi } from 'vitest';

/** How a tenant's judge stands at a point. In the last two it is active, and gives nothing usable. */
export const standings = ['active', 'shadow', 'hangs', 'nonsense'] as const;
export type Standing = (typeof standings)[number];

export interface JudgedOptions extends TenantOptions {
  /** Every other point is off. */
  points: JudgePoint[];
  standing: Standing;
  /** The judge answers only once this has settled. */
  heldBy?: PromiseLike<unknown>;
  answer(this: void, question: Question & { id: string }, state: unknown): JudgeAnswers[string];
}

export interface JudgedTenant extends TestTenant {
  judge: Endpoint;
  /** Waits for the point's first decision, which is recorded off the run's path. */
  decision(this: void, point: JudgePoint): Promise<JudgeDecision>;
}

/** The ledger's `reason` in each standing. */
export const reasonOf = { active: null, shadow: 'shadow', hangs: 'late', nonsense: 'malformed' } as const;

/** A tenant whose judge is a scripted model of its own. */
export async function judgedTenant(tenon: TestTenon, options: JudgedOptions): Promise<JudgedTenant> {
  const { points, standing, heldBy, answer: _answer, ...rest } = options;
  const tenant = await tenon.tenant(rest);
  const judge = tenon.provider.serve(async ({ input }) => {
    await heldBy;
    if (standing === 'hangs') return new Promise(() => {});
    if (standing === 'nonsense') return 'Well, it depends.';
    const { state, questions } = JSON.parse(input) as Inquiry;
    const answers = Object.entries(questions).map(([id, question]) => [
      id,
      options.answer({ id, ...question }, state),
    ]);
    return JSON.stringify(Object.fromEntries(answers));
  });
  await tenant.admin.put('/v1/providers/judge', {
    protocol: 'openai',
    base_url: judge.url,
    api_key: providerKey,
    models: { small: { pricing: { input: 1, output: 2 } } },
  });
  const mode = standing === 'shadow' ? 'shadow' : 'active';
  await tenant.admin.patch('/v1/settings', {
    models: { judge: 'judge:small' },
    judge: {
      mode: 'off',
      points: Object.fromEntries(points.map((point) => [point, mode])),
      timeout_ms: standing === 'hangs' ? 100 : 60_000,
    },
  });

  const decision = (point: JudgePoint): Promise<JudgeDecision> =>
    vi.waitUntil(async () => (await tenant.admin.get(`/v1/decisions?point=${point}`)).data.at(-1), {
      timeout: 40_000,
      interval: 200,
    });
  return { ...tenant, judge, decision };
}

/** For a feature's `wait_ms`: short where the judge hangs, and otherwise long enough for a loaded machine. */
export function waitFor(standing: Standing): number {
  return standing === 'hangs' ? 200 : 30_000;
}
