import { notifications } from '@mantine/notifications';
import {
  QueryClient,
  useInfiniteQuery,
  type UseInfiniteQueryResult,
  useMutation,
  type UseMutationResult,
  useQuery,
  type UseQueryResult,
} from '@tanstack/react-query';
import type { CallInput, ItemOf } from '@tenon/client';
import { hasCode, type Page, type ResponseOf, type RouteSpec } from '@tenon/contracts';
import { useWords } from '../language/words.ts';
import { clientFor } from './credentials.ts';

export const queries: QueryClient = new QueryClient({
  defaultOptions: {
    // Tenon may be on this machine, so a browser that is offline can still reach it.
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && hasCode(error, 'unavailable'),
    },
    mutations: { networkMode: 'always' },
  },
});

/** Reads again whatever is shown of a route. */
export function refresh(route: RouteSpec): void {
  void queries.invalidateQueries({ queryKey: [route.name] });
}

export interface ReadOptions {
  enabled?: boolean;
  refetchInterval?: number | false;
  staleTime?: number;
}

export function useApi<Spec extends RouteSpec>(
  route: Spec,
  input: CallInput<Spec> = {},
  options: ReadOptions = {},
): UseQueryResult<ResponseOf<Spec>> {
  return useQuery({
    queryKey: [route.name, input],
    queryFn: () => clientFor(route).call(route, input),
    ...options,
  });
}

/** Reads a list a page at a time. Its `data` is the items of all the pages so far. */
export function usePages<Spec extends RouteSpec>(
  route: Spec,
  input: CallInput<Spec> = {},
  options: ReadOptions = {},
): UseInfiniteQueryResult<ItemOf<Spec>[]> {
  return useInfiniteQuery({
    queryKey: [route.name, input, 'pages'],
    initialPageParam: null as string | null,
    queryFn: async ({ pageParam: cursor }) => {
      const query = { ...(input.query as object), cursor } as CallInput<Spec>['query'];
      return (await clientFor(route).call(route, { ...input, query })) as Page<ItemOf<Spec>>;
    },
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.data),
    ...options,
  });
}

export interface ActionOptions<Spec extends RouteSpec> {
  onSuccess?: (answer: ResponseOf<Spec>, input: CallInput<Spec>) => unknown;
  /** The caller shows the error itself. */
  quiet?: boolean;
}

/** A call that changes something. What is on the screen is read again afterwards. */
export function useAction<Spec extends RouteSpec>(
  route: Spec,
  { onSuccess, quiet }: ActionOptions<Spec> = {},
): UseMutationResult<ResponseOf<Spec>, Error, CallInput<Spec>> {
  const words = useWords();
  return useMutation({
    mutationFn: (input: CallInput<Spec>) => clientFor(route).call(route, input),
    onSuccess: async (answer, input) => {
      await onSuccess?.(answer, input);
      // After the next render, so that a page which has just been left does not ask for what was deleted.
      setTimeout(() => void queries.invalidateQueries(), 50);
    },
    onError: ({ message }) => {
      if (!quiet) notifications.show({ color: 'red', title: words.failed, message });
    },
  });
}
