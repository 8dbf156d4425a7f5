import { useTenon } from '@tenon/testing';
import { describe, test } from 'vitest';
import { filler, isSummary } from '../context/small-model.ts';
import { officialPackage, onLoopbackOnly, variables, warm } from '../mcp/world.ts';
import { judgedTenant, reasonOf, standings, waitFor } from './judged.ts';

const tenon = useTenon({ variables });

const call = (name, input = {}) => ({ calls: [{ name, input }] });
const inTurn =
  (...answers) =>
  (asked) => {
    const answer = answers[asked.index] ?? 'Done.';
    return typeof answer === 'function' ? answer(asked) : answer;
  };
const sent = (request) => JSON.stringify(request.body.messages);

describe.concurrent.for(standings)('with a judge that is: %s', (standing) => {
  const active = standing === 'active';
  const judged = (point, feature, { options, features, ...rest }) =>
    judgedTenant(tenon, {
      ...rest,
      points: [point],
      standing,
      agent: { features: { [feature]: { wait_ms: waitFor(standing), ...options }, ...features } },
    });

  test('a long output is folded by rule, and cut to what matters and what failed', async ({ expect }) => {
    const command =
      'yes waiting | head -99; seq -f "line %g" 1 400; echo FAILED here; seq -f "line %g" 401 900';
    const recall = ({ results }) =>
      active ? call('recall_result', { id: /the id (\w+)/.exec(results[0])[1] }) : 'Done.';
    const tenant = await judged('tool.admission', 'admission', {
      script: inTurn(call('exec', { command }), recall),
      answer: ({ subject }) => (subject.includes('line 700\n') ? 0.9 : 0.1),
    });
    const { session_id } = await tenant.api.ask(await tenant.api.session(), 'Run it.');

    const [shown] = tenant.model.requests[1].results;
    expect(shown).toMatch(
      /^waiting\n\[The line above, 98 more times.\][^]*FAILED here[^]*line 700\n[^]*line 900/,
    );
    expect(shown.includes('line 200\n')).toBe(!active);
    expect(tenant.model.requests.at(-1).results[0]).toContain('line 200\n');
    expect((await tenant.api.events(session_id, 'tool.completed'))[0].data.output).toContain(
      'waiting\nwaiting\n',
    );
    expect((await tenant.decision('tool.admission')).reason).toBe(reasonOf[standing]);
  });

  test('an old result is forgotten as the context fills, in a new epoch', async ({ expect }) => {
    const think = (answer) => ({ ...answer, reasoning: 'Hm.' });
    const tenant = await judged('context.forget', 'forgetting', {
      protocol: 'anthropic',
      script: inTurn(
        think(call('exec', { command: 'seq 1000 2500' })),
        think(call('list_files')),
        think(call('list_files')),
        think({ text: 'Done.' }),
      ),
      answer: () => 0.1,
      features: { compaction: { max_tokens: 20_000 } },
    });
    const session = await tenant.api.session();
    await tenant.api.ask(session, 'Count.');
    expect((await tenant.api.ask(session, filler(7200))).status).toBe('completed');

    expect(sent(tenant.model.requests.at(-2))).toContain('2400');
    expect(sent(tenant.model.requests.at(-1)).includes('2400')).toBe(!active);
    const epochs = (await tenant.api.events(session, 'message.assistant')).map(({ data }) => data.epoch);
    expect(new Set(epochs).size).toBe(active ? 2 : 1);
    expect((await tenant.decision('context.forget')).reason).toBe(reasonOf[standing]);
  });

  test('a compaction keeps passages word for word instead of a summary', async ({ expect }) => {
    const tenant = await judged('context.compact', 'verbatim_compaction', {
      script: (asked) => (isSummary(asked) ? 'A summary.' : 'Done.'),
      answer: ({ subject }) => (subject.includes('plan') ? 0.9 : 0.1),
    });
    const messages = ['plan', 'chat'].flatMap((word) => [
      { role: 'user', content: `Give me the ${word}.` },
      { role: 'assistant', content: `The ${word}: ${filler(200)} end-of-${word}` },
    ]);
    const session = await tenant.api.session({ messages });
    const { output } = await tenant.api.post(`/v1/sessions/${session}/compact`, {});

    expect(output).toMatch(
      active ? /end-of-plan\nUser: Give me the chat.\nAssistant: The chat.*\[…\]$/ : /^A summary\.$/,
    );
    expect((await tenant.decision('context.compact')).reason).toBe(reasonOf[standing]);
  });

  test('a skill is described when a request needs it, with the same system prompt', async ({ expect }) => {
    const tenant = await judged('skills.disclosure', 'skill_disclosure', {
      script: () => 'Done.',
      answer: ({ subject }, { requests }) => (subject.includes(requests.at(-1)) ? 0.9 : 0.1),
      options: { min_items: 2 },
    });
    for (const name of ['pdf', 'sql'])
      await tenant.admin.put(`/v1/skills/${name}`, {
        content: `---\nname: ${name}\ndescription: All about ${name}\n---\nGo.`,
      });
    const session = await tenant.api.session();
    for (const input of ['pdf', 'sql']) await tenant.api.ask(session, input);

    const [first, second] = tenant.model.requests;
    expect(sent(first)).toContain('All about pdf');
    expect(sent(first).includes('All about sql')).toBe(!active);
    expect(first.system.includes('All about')).toBe(standing === 'shadow');
    expect(sent(second).match(/All about \w+/g)).toEqual(['All about pdf', 'All about sql']);
    expect(second.system).toBe(first.system);
    expect((await tenant.decision('skills.disclosure')).reason).toBe(reasonOf[standing]);
  });

  test('an MCP tool is described when a request needs it, and can be called', async ({ expect }) => {
    const echo = { name: 'mcp__all__echo', input: { message: 'hi' } };
    const tenant = await judged('capability.disclosure', 'tool_disclosure', {
      script: inTurn(
        ({ tools }) => (tools.includes(echo.name) ? { calls: [echo] } : call('mcp_call', echo)),
        ({ results }) => results[0],
      ),
      answer: ({ subject }) => (subject.includes(echo.name) ? 0.9 : 0.1),
    });
    await tenant.admin.put('/v1/mcp-servers/all', {
      command: process.execPath,
      args: [...onLoopbackOnly, officialPackage('server-everything')],
    });
    await warm(tenant.api, 'all');
    expect((await tenant.api.ask(await tenant.api.session(), 'Echo hi.')).output).toContain('hi');

    const [first] = tenant.model.requests;
    expect(first.tools.includes(echo.name)).toBe(standing === 'shadow');
    expect(JSON.stringify(first.body)).toContain(echo.name);
    expect(JSON.stringify(first.body).includes('mcp__all__get-sum')).toBe(!active);
    expect((await tenant.decision('capability.disclosure')).reason).toBe(reasonOf[standing]);
  });

  test('the model hears of a background command’s end before it finishes', async ({ expect }) => {
    let id;
    const untilEnded = ({ index, results, input }) => {
      if (index === 0) return call('exec', { command: 'exit 3', background: true });
      id ??= /Started (\S+)\./.exec(results[0])[1];
      return index === 1 || results[0]?.includes('Still running')
        ? call('read_background', { id, wait_ms: 20_000 })
        : input;
    };
    const tenant = await judged('notify.routing', 'notify', { script: untilEnded, answer: () => 'at_end' });
    const { output } = await tenant.api.ask(await tenant.api.session(), 'Start it.');
    expect(output).toMatch(active ? /background command has ended.*exit 3/ : /^Start it\.$/);
    expect((await tenant.decision('notify.routing')).reason).toBe(reasonOf[standing]);
  });

  test('the last request is sent again for one token, to keep its cache', async ({ expect }) => {
    const tenant = await judged('cache.warming', 'cache_warming', {
      script: () => ({ text: 'Which one?', usage: { input: 5000, output: 5, cached: 4500 } }),
      answer: () => 0.9,
      options: { after_seconds: 1 },
    });
    await tenant.api.ask(await tenant.api.session(), 'Fix it.');
    expect((await tenant.decision('cache.warming')).reason).toBe(reasonOf[standing]);
    // Nothing marks a call that is not made, so this waits past its time.
    await new Promise((resolve) => setTimeout(resolve, 1500));
    await expect.poll(() => tenant.model.requests.length).toBe(active ? 2 : 1);
    const [first, last] = [tenant.model.requests[0].body, tenant.model.requests.at(-1).body];
    expect(last).toEqual({ ...first, max_tokens: active ? 1 : first.max_tokens });
  });
});
