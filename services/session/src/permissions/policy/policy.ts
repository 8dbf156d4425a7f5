import { matchesWildcard, parseRule, type PermissionMode, Risk, truncate } from '@tenon/contracts';
import { type Action, workspacePath } from './action.ts';
import { riskOfTool } from './programs.ts';
import { actionsOfCommandLine } from './shell.ts';

export interface Policy {
  /** The agent's mode, and the session's if it has one. A call must pass them all. */
  modes: readonly PermissionMode[];
  allow: readonly string[];
  ask: readonly string[];
  deny: readonly string[];
}

export interface JudgedCall {
  name: string;
  input: Record<string, unknown>;
  reads: boolean;
  alwaysAsks?: boolean;
}

export interface Decision {
  outcome: 'allow' | 'ask' | 'deny';
  reason: string;
  risk: Risk;
  /** What an approver would let through by allowing this for the session. */
  grant?: string;
  /** It is allowed because it changes nothing. */
  reads?: true;
  /** The patterns of the rules that allow it. */
  allowedBy?: string[];
  /** It asks only because no rule speaks, and the mode lets the judge answer. */
  judgeable?: boolean;
}

interface Rule {
  text: string;
  tool: string;
  pattern?: string;
}

/** Deny beats ask, and ask beats allow, for each thing that the call would do. */
export function decide(policy: Policy, call: JudgedCall): Decision {
  const argument = argumentOf(call);
  const actions = actionsOf(call, argument);
  const risk = Risk.options.findLast((level) => actions.some((action) => action.risk === level)) ?? 'low';
  const [deny, ask] = [policy.deny.map(toRule), policy.ask.map(toRule)];
  const first = (rules: Rule[], fits: typeof restricts): Rule | undefined =>
    rules.find((rule) =>
      actions.some((action) => matchesWildcard(rule.tool, action.tool) && fits(rule, action)),
    );
  const asking = (reason: string, rule?: Rule): Decision => {
    const exact = call.name === 'exec' || rule?.pattern !== undefined;
    const grant = `${call.name}${exact ? `(${argument})` : ''}${rule ? `, despite the rule ${rule.text}` : ''}`;
    return { outcome: 'ask', reason, risk, grant };
  };
  const reads = actions.every((action) => action.reads);

  const denying = first(deny, restricts);
  if (denying) return { outcome: 'deny', reason: `The rule ${denying.text} denies it.`, risk };
  if (call.alwaysAsks) return { outcome: 'ask', reason: 'This tool always asks.', risk };
  if (policy.modes.includes('plan') && !reads)
    return { outcome: 'deny', reason: 'Plan mode allows only reading.', risk };

  // A rule with a pattern comes first, or a grant of the whole tool under a bare rule would pass it.
  const asked =
    first(
      ask.filter(({ pattern }) => pattern),
      restricts,
    ) ?? first(ask, restricts);
  if (asked) return asking(`The rule ${asked.text} asks.`, asked);
  const doubted = first([...deny, ...ask], mightRestrict);
  if (doubted)
    return asking(`Part of it is only known when it runs, and may fit the rule ${doubted.text}.`, doubted);
  if (policy.modes.includes('ask')) return asking('In ask mode every call asks.');

  if (reads) return { outcome: 'allow', reason: 'It only reads.', risk, reads: true };
  if (policy.modes.every((mode) => mode === 'allow'))
    return { outcome: 'allow', reason: 'The mode is allow.', risk };

  const allow = policy.allow.map(toRule);
  // A rule that is the whole command line, letter for letter, allows all that it does.
  const verbatim = allow.find(({ tool, pattern }) => tool === call.name && pattern === argument);
  const used = new Set<Rule>();
  const judgeable = policy.modes.every((mode) => mode === 'allow' || mode === 'judge');
  for (const action of actions.filter((each) => !each.reads)) {
    const rule = verbatim ?? allow.find((each) => allows(each, action));
    if (!rule) return { ...asking(`No rule allows ${describe(action)}.`), judgeable };
    used.add(rule);
  }
  const reason = `Allowed by ${[...used].map(({ text }) => text).join(', ')}.`;
  return { outcome: 'allow', reason, risk, allowedBy: [...used].map(({ pattern = '*' }) => pattern) };
}

/** What a rule's pattern is matched to. */
function argumentOf({ name, input }: JudgedCall): string {
  if (name === 'exec' && typeof input.command === 'string') return input.command.trim();
  if (typeof input.path === 'string') return workspacePath(input.path);
  if (typeof input.url === 'string') return URL.parse(input.url)?.href ?? input.url;
  const text = input.name ?? input.query;
  return typeof text === 'string' ? text : JSON.stringify(input);
}

function actionsOf({ name: tool, reads }: JudgedCall, argument: string): Action[] {
  const risk = reads ? 'low' : riskOfTool(tool);
  const itself: Action = { tool, allowedAs: [argument], restrictedAs: [argument], reads, risk };
  if (tool === 'exec') return [{ ...itself, reads: true, risk: 'low' }, ...actionsOfCommandLine(argument)];
  // A rule that guards a file holds for the other tools that reach it by name.
  const like = tool === 'send_file' ? 'read_file' : tool === 'edit_file' ? 'write_file' : undefined;
  return like ? [itself, { ...itself, tool: like, reads: true }] : [itself];
}

function toRule(text: string): Rule {
  const { tool, pattern } = parseRule(text);
  if (pattern === undefined || pattern === '*') return { text, tool };
  return { text, tool, pattern: tool.endsWith('_file') ? workspacePath(pattern) : pattern };
}

/** `git status *` also fits a bare `git status`. */
function fitsPattern(pattern: string, text: string): boolean {
  return matchesWildcard(pattern, text) || (pattern.endsWith(' *') && matchesWildcard(pattern, `${text} `));
}

function restricts({ pattern }: Rule, { restrictedAs }: Action): boolean {
  return pattern === undefined || restrictedAs.some((text) => fitsPattern(pattern, text));
}

function mightRestrict({ pattern = '' }: Rule, { beginsWith = [] }: Action): boolean {
  const [fixed = ''] = pattern.split('*');
  return beginsWith.some(
    (start) => `${fixed} `.startsWith(start) || (fixed !== pattern && start.startsWith(fixed)),
  );
}

function allows({ tool, pattern }: Rule, { tool: used, allowedAs, hazards = [] }: Action): boolean {
  if (!matchesWildcard(tool, used)) return false;
  if (pattern === undefined) return true;
  const spelled = ` ${pattern.replaceAll(/['"]/g, '')} `;
  return (
    allowedAs.some((text) => fitsPattern(pattern, text)) &&
    hazards.every((hazard) => spelled.includes(` ${hazard} `))
  );
}

function describe({ tool, restrictedAs: [text], beginsWith }: Action): string {
  if (text !== undefined) return `${tool}(${truncate(text, 200)})`;
  return beginsWith
    ? 'a command that cannot be read in full'
    : 'shell syntax that can set variables or run code';
}
