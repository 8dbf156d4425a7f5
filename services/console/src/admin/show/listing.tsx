import { Group, Select, Stack, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import type { CallInput } from '@tenon/client';
import type { Page, ResponseOf, RouteSpec } from '@tenon/contracts';
import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import type { z } from 'zod';
import { usePages } from '../../api/hooks.ts';
import { Empty, Loaded, LoadMore } from '../../shell/states.tsx';
import { choicesOf, shapeAt, shapeOf } from '../form/shape.ts';
import { type Label, useSay, useSayValue } from '../text/say.ts';
import { Table, type TableProps } from './table.tsx';

export type ListRoute = RouteSpec & { response: z.ZodType<Page<unknown>> };
export type RowOf<Route extends ListRoute> = ResponseOf<Route> extends { data: (infer Row)[] } ? Row : never;

interface Props<Route extends ListRoute> extends Omit<TableProps<RowOf<Route>>, 'rows'> {
  route: Route;
  input?: CallInput<Route>;
  /** Query parameters that the reader may set. They are kept in the address. */
  filters?: (Label & string)[];
  /** Reads it again every few seconds. */
  live?: boolean;
  /** What to do about an empty list. */
  hint?: Label;
}

/** A paged list of the API as a table, with its filters and its empty, loading and error states. */
export function Listing<Route extends ListRoute>({
  route,
  input = {},
  filters = [],
  live,
  hint,
  ...table
}: Props<Route>): ReactNode {
  const say = useSay();
  const [search] = useDebouncedValue(useSearchParams()[0], 250);
  const chosen = Object.fromEntries([...search].filter(([name]) => (filters as string[]).includes(name)));
  const query = { ...(input.query as object), ...chosen };
  // The audit has an entry for each request in which an admin acts as a user.
  const refetchInterval = live && !input.user ? 3000 : undefined;
  const pages = usePages<ListRoute>(route, { ...input, query } as CallInput<ListRoute>, { refetchInterval });
  const isFiltered = Object.keys(chosen).length > 0;
  const empty = (
    <Empty
      icon={Inbox}
      title={say(isFiltered ? 'noMatch' : 'nothingYet')}
      hint={hint && !isFiltered ? say(hint) : undefined}
    />
  );
  return (
    <Stack>
      {filters.length > 0 && (
        <Group gap="xs">
          {filters.map((name) => (
            <Filter key={name} name={name} route={route} />
          ))}
        </Group>
      )}
      <Loaded query={pages} empty={empty}>
        {(rows) => <Table {...table} rows={rows as RowOf<Route>[]} />}
      </Loaded>
      <LoadMore query={pages} />
    </Stack>
  );
}

/** A search parameter of the address, as state. */
export function useParameter(name: string): [string | undefined, (value?: string | null) => void] {
  const [search, setSearch] = useSearchParams();
  const set = (value?: string | null): void => {
    const next = new URLSearchParams(search);
    if (value) next.set(name, value);
    else next.delete(name);
    setSearch(next, { replace: true });
  };
  return [search.get(name) ?? undefined, set];
}

function Filter({ name, route }: { name: Label & string; route: ListRoute }): ReactNode {
  const sayValue = useSayValue();
  const [value, setValue] = useParameter(name);
  const label = useSay()(name);
  const choices = choicesOf(shapeAt(shapeOf(route.query as z.ZodType), name));
  const common = { 'aria-label': label, placeholder: label, w: 170, onChange: setValue };
  if (choices.length === 0)
    return <TextInput {...common} defaultValue={value} onChange={({ target }) => setValue(target.value)} />;
  return (
    <Select
      {...common}
      clearable
      value={value ?? null}
      data={choices.map((choice) => ({ value: choice, label: sayValue(choice) }))}
    />
  );
}
