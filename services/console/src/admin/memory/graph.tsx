import { Paper, Stack, Title } from '@mantine/core';
import { type Fact, listMemories, truncate } from '@tenon/contracts';
import { Waypoints } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { usePages } from '../../api/hooks.ts';
import { translations } from '../../language/translations.ts';
import { Empty, Loaded, LoadMore } from '../../shell/states.tsx';
import { useWhose } from '../documents/scope.tsx';
import { Listing } from '../show/listing.tsx';
import { Status } from '../show/status.tsx';
import { type Entity, layOut } from './layout.ts';
import { MemoryActions } from './memory-actions.tsx';
import classes from './graph.module.css';

const useText = translations({
  graph: ['Entities and their relations', '实体及其关系', 'エンティティと関係', '엔터티와 관계'],
  none: ['No facts yet', '暂无事实', 'ファクトはまだありません', '아직 사실이 없습니다'],
  hint: [
    'With the graph turned on in Settings, the fast model distils facts from finished sessions.',
    '在设置中启用图谱后，快速模型会从已结束的会话中提炼事实。',
    '設定でグラフを有効にすると、高速モデルが終了したセッションからファクトを抽出します。',
    '설정에서 그래프를 켜면 빠른 모델이 끝난 세션에서 사실을 추출합니다.',
  ],
});

const colours = ['indigo', 'teal', 'orange', 'grape', 'cyan', 'pink', 'lime'];

export function Graph(): ReactNode {
  const t = useText();
  const { user, query } = useWhose();
  const [chosen, choose] = useState<string>();
  const pages = usePages(listMemories, { user, query: { ...query, kind: 'fact', limit: 150 } });
  const facts = useMemo(
    () => (pages.data ?? []).flatMap(({ fact }) => (fact && !fact.superseded_by ? [fact] : [])),
    [pages.data],
  );
  return (
    <Stack>
      <Loaded query={pages} empty={<Empty icon={Waypoints} title={t.none} hint={t.hint} />}>
        {() => <Picture facts={facts} chosen={chosen} choose={choose} />}
      </Loaded>
      <LoadMore query={pages} />
      {chosen && (
        <>
          <Title order={2} size="h4">
            {chosen}
          </Title>
          <Listing
            route={listMemories}
            input={{ user, query: { ...query, entity: chosen } }}
            actions={({ id }) => <MemoryActions id={id} />}
            columns={[
              'content',
              'at',
              {
                label: 'status',
                show: ({ fact }) => <Status value={fact?.superseded_by ? 'expired' : 'active'} />,
              },
            ]}
          />
        </>
      )}
    </Stack>
  );
}

function Picture({
  facts,
  chosen,
  choose,
}: {
  facts: Fact[];
  chosen?: string;
  choose(this: void, name?: string): void;
}): ReactNode {
  const t = useText();
  const { entities, relations } = useMemo(() => layOut(facts), [facts]);
  const types = [...new Set(entities.map(({ type }) => type))];
  const reach = (axis: 'x' | 'y'): number =>
    Math.max(100, ...entities.map((entity) => Math.abs(entity[axis])));
  const [width, height] = [2 * reach('x') + 200, 2 * reach('y') + 90];
  const toggle = ({ name }: Entity): void => choose(name === chosen ? undefined : name);
  return (
    <Paper withBorder className={classes.frame}>
      <svg
        role="group"
        aria-label={t.graph}
        width={width}
        height={height}
        viewBox={`${-width / 2} ${-height / 2} ${width} ${height}`}
      >
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX="19"
          refY="4"
          markerWidth="8"
          markerHeight="8"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0 8 4 0 8z" />
        </marker>
        {relations.map(({ source, target, names }, index) => (
          <g
            key={index}
            className={classes.relation}
            data-chosen={[source.name, target.name].includes(chosen ?? '') || undefined}
          >
            <line x1={source.x} y1={source.y} x2={target.x} y2={target.y} markerEnd="url(#arrow)" />
            <text x={source.x * 0.55 + target.x * 0.45} y={source.y * 0.55 + target.y * 0.45}>
              {names.join(', ').replaceAll('_', ' ')}
            </text>
          </g>
        ))}
        {entities.map((entity) => (
          <g
            key={entity.key}
            className={classes.entity}
            transform={`translate(${entity.x} ${entity.y})`}
            role="button"
            tabIndex={0}
            aria-pressed={entity.name === chosen}
            onClick={() => toggle(entity)}
            onKeyDown={({ key }) => ['Enter', ' '].includes(key) && toggle(entity)}
          >
            <title>{`${entity.name} (${entity.type})`}</title>
            <circle
              r={10}
              fill={`var(--mantine-color-${colours[types.indexOf(entity.type) % colours.length]}-6)`}
            />
            <text y={26}>{truncate(entity.name, 28)}</text>
          </g>
        ))}
      </svg>
    </Paper>
  );
}
