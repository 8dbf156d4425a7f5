import { Container } from '@mantine/core';
import { hasCode, whoAmI } from '@tenon/contracts';
import { lazy, type ReactNode, Suspense } from 'react';
import { useMatch } from 'react-router';
import { useCredentials } from '../api/credentials.ts';
import { useApi } from '../api/hooks.ts';
import { Shell } from './shell.tsx';
import { Loaded } from './states.tsx';

const SignIn = lazy(() => import('../sign-in/sign-in.tsx'));

/** Read once: the sign-in page takes the issuer's answer out of the address. */
const cameFromIssuer = new URLSearchParams(location.search).has('state');

export function App(): ReactNode {
  const { tenant, platform } = useCredentials();
  const asked = Boolean(useMatch('/sign-in/*')) || cameFromIssuer;
  const me = useApi(whoAmI, {}, { enabled: Boolean(tenant) && !asked, staleTime: Infinity });
  const refused = hasCode(me.error, 'forbidden') ? me.error : null;
  // The platform admin needs the console to lift the suspension of the very tenant that it is signed in to.
  if (asked || (!platform && (!tenant || refused))) {
    return (
      <Suspense>
        <SignIn problem={refused} />
      </Suspense>
    );
  }
  if (!tenant || me.data || (me.errorUpdateCount > 0 && platform)) return <Shell />;
  return (
    <Container size="sm" p="xl">
      <Loaded query={me}>{() => null}</Loaded>
    </Container>
  );
}
