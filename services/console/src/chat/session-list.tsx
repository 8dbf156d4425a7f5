import { Button, Stack, Text, TextInput } from '@mantine/core';
import { useDebouncedValue, useHotkeys } from '@mantine/hooks';
import { searchSessions } from '@tenon/contracts';
import { Plus, Search } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Link, NavLink } from 'react-router';
import { usePages } from '../api/hooks.ts';
import { useFormat } from '../language/format.ts';
import { Loaded, LoadMore } from '../shell/states.tsx';
import { useText } from './text.ts';
import classes from './chat.module.css';

export function SessionList({ onLeave }: { onLeave?: () => void }): ReactNode {
  const [t, format] = [useText(), useFormat()];
  const [typed, setTyped] = useState('');
  const [search] = useDebouncedValue(typed.trim(), 200);
  const sessions = usePages(searchSessions, { query: { limit: 40, search: search || undefined } });
  const field = useRef<HTMLInputElement>(null);
  useHotkeys([['mod+K', () => field.current?.select()]], []);

  return (
    <Stack component="nav" aria-label={t.sessions} gap="xs">
      <Button
        component={Link}
        to="/chat"
        variant="default"
        leftSection={<Plus size={16} />}
        onClick={onLeave}
      >
        {t.newChat}
      </Button>
      <TextInput
        ref={field}
        type="search"
        variant="filled"
        aria-label={t.searchSessions}
        placeholder={t.searchSessions}
        leftSection={<Search size={15} />}
        maxLength={200}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Loaded
        query={sessions}
        empty={
          <Text c="dimmed" size="sm" ta="center" py="lg">
            {search ? t.noMatches : t.noSessions}
          </Text>
        }
      >
        {(all) => (
          <div>
            {all.map(({ id, title, preview, agent, updated_at }) => (
              <NavLink key={id} to={`/chat/${id}`} className={classes.session} onClick={onLeave}>
                <Text size="sm" fw={500} truncate>
                  {title || preview || t.untitled}
                </Text>
                <Text size="xs" c="dimmed" truncate>
                  {agent} · {format.ago(updated_at)}
                </Text>
              </NavLink>
            ))}
          </div>
        )}
      </Loaded>
      <LoadMore query={sessions} />
    </Stack>
  );
}
