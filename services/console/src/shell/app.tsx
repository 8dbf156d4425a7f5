import { Box } from '@mantine/core';
import { whoAmI } from '@tenon/contracts';
import { lazy, type ReactNode, Suspense } from 'react';
import { useMatch } from 'react-router';
import { useCredentials } from '../api/credentials.ts';
import { useApi } from '../api/hooks.ts';
import { Shell } from './shell.tsx';
import { Loading } from './states.tsx';

const SignIn = lazy(() => import('../sign-in/sign-in.tsx'));

export function App(): ReactNode {
  const { tenant, platform } = useCredentials();
  const me = useApi(whoAmI, {}, { enabled: Boolean(tenant), staleTime: Infinity });
  const asked = useMatch('/sign-in/*');
  if (asked || (!tenant && !platform) || (me.error && !me.data)) {
    return (
      <Suspense>
        <SignIn />
      </Suspense>
    );
  }
  return me.isLoading ? (
    <Box p="xl">
      <Loading />
    </Box>
  ) : (
    <Shell />
  );
}
