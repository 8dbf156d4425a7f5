import { Group, Menu, Text, UnstyledButton } from '@mantine/core';
import { KeyRound, LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, NavLink } from 'react-router';
import { useAccount } from '../api/account.ts';
import { translate, useLanguage } from '../language/translations.ts';
import { signOut } from '../sign-in/sign-out.ts';
import { type ConsolePage, sections } from './page.ts';
import { Preferences } from './preferences.tsx';
import { useText } from './text.ts';
import classes from './shell.module.css';

export function Navigation({ pages, onLeave }: { pages: ConsolePage[]; onLeave: () => void }): ReactNode {
  const t = useText();
  const language = useLanguage();
  return (
    <>
      <nav className={classes.links} aria-label={t.navigation}>
        {Object.entries(sections).map(([section, title]) => {
          const listed = pages.filter((page) => page.section === section);
          if (listed.length === 0) return null;
          return (
            <div key={section}>
              {title && <div className={classes.section}>{translate(title, language)}</div>}
              {listed.map(({ path, title, icon: Icon, Badge }) => (
                <NavLink key={path} to={`/${path}`} className={classes.link} onClick={onLeave}>
                  <Icon size={16} />
                  <span>{translate(title, language)}</span>
                  {Badge && <Badge />}
                </NavLink>
              ))}
            </div>
          );
        })}
      </nav>
      <Group className={classes.footer} gap={4} wrap="nowrap">
        <AccountMenu />
        <Preferences />
      </Group>
    </>
  );
}

function AccountMenu(): ReactNode {
  const t = useText();
  const { me } = useAccount();
  return (
    <Menu shadow="md" position="top-start" withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <UnstyledButton className={classes.account} title={t.account}>
          <Text size="sm" fw={600} truncate>
            {me?.user ?? me?.tenant ?? 'Tenon'}
          </Text>
          <Text size="xs" c="dimmed" truncate>
            {t[me?.role ?? 'platform']}
            {me?.user && ` · ${me.tenant}`}
          </Text>
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item component={Link} to="/sign-in" leftSection={<KeyRound size={15} />}>
          {t.addKey}
        </Menu.Item>
        <Menu.Item leftSection={<LogOut size={15} />} onClick={() => void signOut()}>
          {t.signOut}
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
