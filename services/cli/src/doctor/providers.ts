import type { TenonClient } from '@tenon/client';
import {
  agents,
  createChatCompletion,
  createEmbeddings,
  getSettings,
  type ListedModel,
  listModels,
  messageOf,
  TenonError,
} from '@tenon/contracts';
import { listAll } from '../client/connect.ts';
import {
  allowPrivateHost,
  type Finding,
  fixFor,
  ok,
  problem,
  skipped,
  storeMissingSecret,
  trustCertificate,
} from './finding.ts';

const fixes: [RegExp, string][] = [
  allowPrivateHost,
  storeMissingSecret,
  trustCertificate,
  [/budget_exceeded/, 'Raise the budget, or wait for its next period. `tenon api /v1/budgets` shows it.'],
  [/\b40[13]\b/, 'The provider refuses the key. Correct its api_key, or the secret that this refers to.'],
  [/\b404\b/, 'Check the provider’s base_url and protocol, and the model’s id.'],
  [/\b(402|429)\b/, 'The account at the provider is out of credit, or over its rate limit.'],
  [/\b5\d\d\b/, 'The provider is failing. Try again later, or give the model fallbacks.'],
];

export async function checkProviders(client: TenonClient, callsModels: boolean): Promise<Finding[]> {
  const models = (await client.call(listModels)).data.filter(({ kind }) => kind !== 'agent');
  if (models.length === 0)
    return [
      problem('providers', 'There is no model.', 'Add a provider in the console, or with `tenon apply`.'),
    ];

  const { models: roles } = await client.call(getSettings);
  const all = await listAll(agents.list, {}, { client });
  const uses = [
    ...Object.entries(roles).map(([role, model]) => ({ subject: `setting models.${role}`, model })),
    ...all.map(({ name, model }) => ({ subject: `agent ${name}`, model })),
  ];
  const find = (ref: string): ListedModel | undefined =>
    models.find(
      ({ id, owned_by, aliases }) => id === ref || aliases.some((alias) => `${owned_by}:${alias}` === ref),
    );
  const findings = uses
    .filter(({ model }) => model && !find(model))
    .map(({ subject, model }) =>
      problem(subject, `There is no model ${model}.`, 'Name another, or add it to its provider.'),
    );
  const undecided = all.filter(({ model }) => !model).map(({ name }) => name);
  if (!roles.default && undecided.length > 0 && models.filter(({ kind }) => kind === 'chat').length !== 1)
    findings.push(
      problem(
        'setting models.default',
        `No model is chosen for ${undecided.join(', ')}.`,
        'Set it in the settings.',
      ),
    );

  if (!callsModels) return [...findings, skipped('providers', 'No model was called.')];
  // Each model that is in use, and one of every other provider.
  const inUse = uses.flatMap(({ model }) => (model && find(model)) || []);
  const others = [...Map.groupBy(models, ({ owned_by }) => owned_by)]
    .filter(([provider]) => !inUse.some(({ owned_by }) => owned_by === provider))
    .flatMap(([, list]) => list.slice(0, 1));
  const probed = [...new Set([...inUse, ...others])];
  return [...findings, ...(await Promise.all(probed.map((model) => probe(client, model))))];
}

async function probe(client: TenonClient, { id: model, kind }: ListedModel): Promise<Finding> {
  const subject = `model ${model}`;
  const signal = AbortSignal.timeout(60_000);
  const messages = [{ role: 'user' as const, content: 'Say OK.' }];
  try {
    const answer =
      kind === 'embedding'
        ? await client.call(createEmbeddings, { body: { model, input: 'OK' }, signal })
        : await client.call(createChatCompletion, { body: { model, messages, max_tokens: 16 }, signal });
    return answer.model === model
      ? ok(subject, 'It answered.')
      : problem(
          subject,
          `It failed, and its fallback ${answer.model as string} answered.`,
          'The gateway’s log has the cause.',
        );
  } catch (error) {
    const cause = `${error instanceof TenonError ? error.code : ''} ${messageOf(error)}`;
    return problem(
      subject,
      messageOf(error),
      fixFor(cause, fixes, 'Check the provider’s base_url, and that Tenon can reach it.'),
    );
  }
}
