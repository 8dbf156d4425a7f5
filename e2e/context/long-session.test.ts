import { useSharedTenon } from '@tenon/testing';
import { expect, test } from 'vitest';
import { filler, isSaving, isSummary, isTurn, withWindow } from './small-model.ts';

const tenon = useSharedTenon();

test.concurrent.for([
  { protocol: 'openai', turns: 500 },
  { protocol: 'anthropic', turns: 60 },
])(
  '$turns turns with tool calls on an 8k $protocol model send no invalid or oversized request',
  { timeout: 400_000 },
  async ({ protocol, turns }) => {
    const read = (path) => ({ name: 'read_file', input: { path } });
    const script = withWindow(8192, (asked) => {
      if (isSaving(asked)) return 'Nothing';
      // Now and then the model fails to summarise, or says far too much.
      if (isSummary(asked))
        return [`Summary. ${filler(80)}`, { text: [filler(4000)] }, { status: 400 }][asked.index % 3];
      const turn = Number(
        /turn-(\d+)/.exec(
          asked.userTexts
            .findLast((text) => text.includes('turn-'))
            .split('\n')
            .at(-1),
        )[1],
      );
      if (asked.results.length > 0 || turn % 4 === 3) return { text: [`done-${turn}`], reasoning: 'Hm.' };
      if (turn % 25 === 0)
        return { calls: [read('large.txt'), read('chinese.txt'), read('large.txt'), read('none')] };
      return { calls: turn % 2 === 0 ? [read('small.txt')] : [read('small.txt'), { name: 'list_files' }] };
    });
    const { api, model } = await tenon.tenant({ protocol, script, model: { context: 8192 } });
    const session = await api.session();
    const files = {
      'small.txt': filler(60),
      'large.txt': `${filler(12)}\n`.repeat(500),
      'chinese.txt': '备份每周五运行，不得跳过。😀\n'.repeat(900),
    };
    for (const [path, content] of Object.entries(files))
      await api.tool(session, 'write_file', { path, content });

    for (let turn = 0; turn < turns; turn++) {
      const run = await api.ask(session, `turn-${turn} ${filler(turn % 50 === 7 ? 1200 : 20)}`);
      expect(run.error).toBeNull();
      expect(run.output).toBe(`done-${turn}`);
    }

    expect(model.objections).toEqual([]);
    expect(script.refused.map(({ index }) => index)).toEqual([]);
    expect(model.requests.filter(isTurn).length).toBeGreaterThan(turns * 1.7);
    const events = await api.events(session);
    const ofType = (wanted) => events.filter(({ type }) => type === wanted).map(({ data }) => data);
    expect(ofType('message.user')).toHaveLength(turns);
    expect(new Set(ofType('context.compacted').map(({ method }) => method))).toEqual(
      new Set(['summary', 'excerpts']),
    );
    expect(ofType('context.compacted').length).toBeLessThan(turns / 3);
  },
);
