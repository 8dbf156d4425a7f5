import { Box, Burger, Drawer } from '@mantine/core';
import { useDisclosure, useMediaQuery } from '@mantine/hooks';
import { Compass } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useRef } from 'react';
import { Navigate, Route, Routes, useLocation } from 'react-router';
import { useAccount } from '../api/account.ts';
import { useWords } from '../language/words.ts';
import { Boundary } from './boundary.tsx';
import { Brand } from './brand.tsx';
import { Navigation } from './navigation.tsx';
import { pages } from './pages.ts';
import { Empty, Loading } from './states.tsx';
import { useText } from './text.ts';
import classes from './shell.module.css';

const routed = pages.map((page) => ({ ...page, Content: lazy(page.load) }));

// The page that was asked for is fetched while the gateway is asked who is signed in.
const asked = pages.find(({ path }) => path === location.hash.split(/[/?]/)[1]) ?? pages[0];
asked?.load().catch(() => {});

export function Shell(): ReactNode {
  const [t, words] = [useText(), useWords()];
  const { roles } = useAccount();
  const narrow = useMediaQuery('(max-width: 62em)', false, { getInitialValueInEffect: false });
  const [opened, { open, close }] = useDisclosure();
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  const allowed = routed.filter((page) => page.roles.some((role) => roles.includes(role)));
  const home = allowed.find((page) => page.section);
  const navigation = <Navigation pages={allowed} onLeave={close} />;

  return (
    <div className={classes.shell} data-narrow={narrow || undefined}>
      <button className={classes.skip} onClick={() => main.current?.focus()}>
        {t.skip}
      </button>
      {narrow ? (
        <header className={classes.bar}>
          <Burger size="sm" opened={opened} onClick={open} aria-label={t.navigation} />
          <Brand />
          <Drawer
            opened={opened}
            onClose={close}
            size={280}
            title={<Brand />}
            closeButtonProps={{ 'aria-label': words.close }}
            classNames={{ content: classes.drawer, body: classes.drawerBody }}
          >
            {navigation}
          </Drawer>
        </header>
      ) : (
        <header className={classes.side}>
          <Box px="md" py="sm">
            <Brand />
          </Box>
          {navigation}
        </header>
      )}
      <main ref={main} className={classes.main} tabIndex={-1}>
        <Boundary key={pathname.split('/')[1]}>
          <Suspense
            fallback={
              <div className={classes.page}>
                <Loading />
              </div>
            }
          >
            <Routes>
              {home && <Route index element={<Navigate to={`/${home.path}`} replace />} />}
              {allowed.map(({ path, Content }) => (
                <Route key={path} path={`${path}/*`} element={<Content />} />
              ))}
              <Route path="*" element={<Empty icon={Compass} title={t.notFound} hint={t.notFoundHint} />} />
            </Routes>
          </Suspense>
        </Boundary>
      </main>
    </div>
  );
}
