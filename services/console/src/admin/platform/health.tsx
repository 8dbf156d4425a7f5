import { Title } from '@mantine/core';
import { getMasterKey, getPlatformHealth, rotateMasterKey } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { useApi } from '../../api/hooks.ts';
import { translations } from '../../language/translations.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Loaded } from '../../shell/states.tsx';
import { Action } from '../form/action.tsx';
import { Facts, Table } from '../show/table.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';

const useText = translations({
  about: [
    'Checked every ten seconds while this page is open.',
    '本页打开时每十秒检查一次。',
    'このページを開いている間、10 秒ごとに確認します。',
    '이 페이지가 열려 있는 동안 10초마다 확인합니다.',
  ],
  control: ['Control plane', '控制平面', 'コントロールプレーン', '컨트롤 플레인'],
  planes: ['Tenant planes', '租户平面', 'テナントプレーン', '테넌트 플레인'],
  pool: ['Shared pool', '共享池', '共有プール', '공유 풀'],
  masterKey: [
    'Data keys, by the master key that wraps them',
    '数据密钥（按主密钥分类）',
    'データキー（マスターキー別）',
    '데이터 키(마스터 키별)',
  ],
});

const checkColumns = ['name', 'status', 'latency_ms', 'error'] as const;

export default function Health(): ReactNode {
  const t = useText();
  const health = useApi(getPlatformHealth, {}, { refetchInterval: 10_000 });
  const masterKey = useApi(getMasterKey);
  return (
    <Page title={useSay()(titles.health)} description={t.about}>
      <Loaded query={health}>
        {({ servers, services, planes }) => (
          <>
            <Title order={2} size="h4">
              {t.control}
            </Title>
            <Table rows={[...servers, ...services]} columns={checkColumns} />
            <Title order={2} size="h4">
              {t.planes}
            </Title>
            <Table
              columns={['tenant', 'namespace', ...checkColumns]}
              rows={planes.flatMap(({ tenant, namespace, services: checks }) =>
                checks.map((check) => ({
                  ...check,
                  id: `${tenant} ${check.name}`,
                  tenant: tenant ?? t.pool,
                  namespace,
                })),
              )}
            />
          </>
        )}
      </Loaded>
      <Title order={2} size="h4">
        {t.masterKey}
      </Title>
      <Loaded query={masterKey}>
        {(counts) => (
          <>
            <Facts
              row={counts}
              columns={[
                { path: 'current', label: ['Current', '当前', '現行', '현재'] },
                { path: 'spare', label: ['Spare', '备用', '予備', '예비'] },
                { path: 'unreadable', label: ['Neither', '均无法解开', 'どちらでもない', '둘 다 아님'] },
              ]}
            />
            {counts.spare > 0 && (
              <Action
                route={rotateMasterKey}
                label={[
                  'Move all to the current key',
                  '全部迁移到当前密钥',
                  'すべて現行のキーに移行',
                  '모두 현재 키로 이전',
                ]}
              />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
