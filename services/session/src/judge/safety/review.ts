import { Injectable } from '@nestjs/common';
import { featureOptions } from '@tenon/contracts';
import { frameOf } from '../../delegation/frame/frame.ts';
import type { Decision } from '../../permissions/policy/policy.ts';
import { Judge } from '../judge.ts';
import { bindingAgents, hasJudge, protections } from '../modes.ts';
import { constraintCheck } from './constraints.ts';
import { guard, looksDangerous } from './guard.ts';
import { judgedApproval } from './judged-approval.ts';
import type { ReviewedCall } from './reviewed-call.ts';

type Revision = Pick<Decision, 'outcome' | 'reason'> & Partial<Decision>;

/** The judge's say on what the permission rules decided. It can only tighten that, but for a judged approval. */
@Injectable()
export class Review {
  constructor(private readonly judge: Judge) {}

  async of(call: ReviewedCall, decision: Decision): Promise<Revision | undefined> {
    const [broken, second] = await Promise.all([
      this.constraints(call),
      decision.outcome === 'allow' ? this.guard(call, decision) : this.approval(call, decision),
    ]);
    return broken ?? second;
  }

  private async constraints(call: ReviewedCall): Promise<Revision | undefined> {
    const [options] = hasJudge(call.run.config) ? protections(call.run, 'constraints') : [];
    if (!options) return undefined;
    // All of them: the model can add constraints, and could otherwise push the user's out.
    const { constraints } = frameOf(call.run.history);
    const broken = await this.judge.decide(
      call.run,
      constraintCheck,
      { ...call, constraints },
      options.wait_ms,
    );
    if (broken === undefined) return undefined;
    return {
      outcome: 'deny',
      reason: `It would break the user’s constraint ${JSON.stringify(constraints[broken])}.`,
    };
  }

  private async guard(call: ReviewedCall, { allowedBy }: Decision): Promise<Revision | undefined> {
    const [options] = protections(call.run, 'guard');
    if (!options) return undefined;
    // An admin who chose mode allow, or spelled the command out in a rule, has already answered.
    const unanswered = allowedBy !== undefined && !allowedBy.some(looksDangerous);
    const byRules = unanswered || bindingAgents(call.run).some(({ features }) => features.guard);
    const outcome = await this.judge.decide(call.run, guard, { ...call, byRules }, options.wait_ms);
    return outcome && { outcome, risk: 'high', reason: 'It could do harm that is hard to undo.' };
  }

  private async approval(call: ReviewedCall, { judgeable }: Decision): Promise<Revision | undefined> {
    const all = bindingAgents(call.run).map((agent) => featureOptions(agent, 'judged_approval'));
    // A child's requests are its parent's words, and no person's.
    if (!judgeable || call.run.options.parent || all.includes(undefined)) return undefined;
    const outcome = await this.judge.decide(call.run, judgedApproval, call, all[0]?.wait_ms);
    return outcome && { outcome, reason: 'The judge found it wanted and harmless.' };
  }
}
