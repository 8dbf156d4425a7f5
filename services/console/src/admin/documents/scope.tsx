import { Group, Select, Text } from '@mantine/core';
import { getUser } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { useAccount } from '../../api/account.ts';
import { useApi } from '../../api/hooks.ts';
import { useUsers } from '../form/suggestions.ts';
import { useSay, useSayValue } from '../text/say.ts';

/** Whose things a page shows, as part of a call's input. */
export interface Whose {
  user?: string;
  query: { scope?: 'user' | 'group' | 'team'; group?: string };
}

/** It is kept in the address: `as` is the user that an admin acts as, and `in` is `team` or `group:NAME`. */
export function useWhose(): Whose {
  const [search] = useSearchParams();
  const user = search.get('as') ?? undefined;
  const isUser = Boolean(useAccount().me?.user ?? user);
  // Without a scope, the tenant itself gets the team's things, and the memory of its own sessions too.
  if (!isUser) return { query: {} };
  const [scope, group] = (search.get('in') ?? 'user').split(':');
  return { user, query: { scope: scope as Whose['query']['scope'], group } };
}

/** Without `scopes`, it only chooses the user to act as. */
export function WhosePicker({ scopes = true }: { scopes?: boolean }): ReactNode {
  const say = useSay();
  const sayValue = useSayValue();
  const { me } = useAccount();
  const [, setSearch] = useSearchParams();
  const { user, query } = useWhose();
  const users = useUsers();
  const actedAs = useApi(getUser, { params: { id: user ?? '' } }, { enabled: user !== undefined }).data;
  const groups = (actedAs ?? me)?.groups ?? [];
  const mayAct = me?.role === 'admin' && me.user === null;
  const hasScopes = scopes && Boolean(user ?? me?.user);
  if (!mayAct && !hasScopes) return null;
  return (
    <Group gap="xs">
      {mayAct && (
        <Select
          aria-label={say('actAs')}
          placeholder={say('actAs')}
          w={200}
          searchable
          clearable
          data={users}
          value={user ?? null}
          onChange={(next) => setSearch(next ? { as: next } : {})}
        />
      )}
      {hasScopes && (
        <Select
          aria-label={say('scope')}
          w={200}
          allowDeselect={false}
          value={[query.scope, query.group].filter(Boolean).join(':')}
          data={[
            { value: 'user', label: sayValue('user') },
            ...groups.map((group) => ({ value: `group:${group}`, label: `${sayValue('group')}: ${group}` })),
            { value: 'team', label: sayValue('team') },
          ]}
          onChange={(next) => setSearch({ ...(user && { as: user }), in: next ?? 'user' })}
        />
      )}
      {user && (
        <Text size="xs" c="dimmed">
          {say('audited')}
        </Text>
      )}
    </Group>
  );
}
