import {
  getSessionContext,
  listCatalogue,
  type ModelInfo,
  ReasoningEffort,
  type Session,
  updateSession,
} from '@tenon/contracts';
import { callRoute, type Command, type CommandContext, type Outcome, refuse } from './command.ts';

function update(context: CommandContext, body: object): Promise<Session> {
  return callRoute(context, updateSession, { params: { id: context.session.id }, body });
}

async function modelInUse(context: CommandContext): Promise<string | null> {
  return (await callRoute(context, getSessionContext, { params: { id: context.session.id } })).model;
}

async function switchTo(context: CommandContext, model: string | null): Promise<Outcome> {
  const session = await update(context, { model });
  const inUse = session.model ?? (await modelInUse(context)) ?? 'not set';
  return { text: `The model is now ${inUse}${session.model ? '' : ', the agent’s own'}.`, session };
}

export const model: Command = {
  description: 'Show the model, or switch it for this conversation',
  usage: '[model|default]',
  async run(context) {
    if (context.argument) return switchTo(context, context.argument === 'default' ? null : context.argument);
    const inUse = await modelInUse(context);
    return { text: inUse ? `The model is ${inUse}.` : 'No model is set up.', data: { model: inUse } };
  },
};

export const models: Command = {
  description: 'List the models',
  async run(context) {
    const inUse = await modelInUse(context);
    const all = await context.bus.call(listCatalogue, { tenant: context.caller.tenant });
    const data = all.filter(({ kind }) => kind === 'chat');
    const lines = data.map((info) => describe(info, info.ref === inUse));
    return { text: lines.join('\n') || 'No provider lists a model.', data };
  },
};

function describe({ ref, aliases, context, pricing }: ModelInfo, isInUse: boolean): string {
  const facts = [
    isInUse && 'in use',
    aliases.length > 0 && `also ${aliases.join(', ')}`,
    context && `${context.toLocaleString('en')} tokens`,
    pricing && `$${pricing.input} in and $${pricing.output} out per million`,
  ].filter(Boolean);
  return facts.length > 0 ? `${ref} (${facts.join('; ')})` : ref;
}

export const fast: Command = {
  description: 'Switch to the tenant’s fast model, or back',
  choices: ['on', 'off'],
  run(context) {
    const { argument, session, config } = context;
    const fastModel = config.settings.models.fast ?? refuse('There is no fast model: set models.fast.');
    const isOn = session.model === fastModel;
    const turnOn = argument ? argument === 'on' : !isOn;
    return switchTo(context, turnOn ? fastModel : isOn ? null : session.model);
  },
};

export const effort: Command = {
  description: 'Show or set how hard the model thinks',
  choices: [...ReasoningEffort.options, 'default'],
  async run(context) {
    const { argument } = context;
    const session = argument
      ? await update(context, { reasoning_effort: argument === 'default' ? null : argument })
      : context.session;
    return { text: `The reasoning effort is ${session.reasoning_effort ?? 'the model’s own'}.`, session };
  },
};
