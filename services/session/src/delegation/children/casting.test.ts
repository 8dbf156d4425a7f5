import { DelegationOptions } from '@tenon/contracts';
import { expect, test } from 'vitest';
import { Casting, choicesOf } from './casting.ts';

const specs = [{ name: 'lead', model: 'p:big' }, { name: 'scout' }, { name: 'root', model: 'p:own' }];
const runOf = (caller = {}) => ({
  agent: specs[0],
  session: { model: null },
  caller,
  config: {
    settings: { models: { fast: 'p:small' } },
    all: () => new Map(specs.map((spec) => [spec.name, spec])),
  },
});
const choices = (run, options = {}) => choicesOf(run, DelegationOptions.parse(options));
const offered = (...given) => choices(...given).agents.map(({ name }) => name);

test('only the agents that the options and a user token name are on offer', () => {
  expect(offered(runOf())).toEqual(['lead', 'scout', 'root']);
  expect(offered(runOf(), { agents: ['r*'] })).toEqual(['lead', 'root']);
  expect(offered(runOf({ token: { agents: ['lead', 'scout'] } }))).toEqual(['lead', 'scout']);
});

test('an adviser fills in only what a task leaves open, from what is on offer', async () => {
  const [casting, run] = [new Casting(), runOf()];
  const cast = (task) => casting.cast(run, { input: 'x', ...task }, 0, choices(run));
  expect(await cast({ agent: 'scout' })).toEqual({ agent: 'scout', model: 'p:big' });
  expect(await cast({ agent: 'root' })).toEqual({ agent: 'root', model: null });
  casting.adviser = async () => ({ agent: 'scout', model: 'p:small' });
  expect(await cast({ agent: 'root' })).toEqual({ agent: 'root', model: 'p:small' });
  casting.adviser = async () => ({ model: 'p:dear' });
  await expect(cast({})).rejects.toThrow('not on offer');
});
