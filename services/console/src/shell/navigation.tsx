import { Group, Menu, Text, UnstyledButton } from '@mantine/core';
import { Building2, KeyRound, LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, NavLink } from 'react-router';
import { useAccount } from '../api/account.ts';
import { useCredentials } from '../api/credentials.ts';
import { translate, useLanguage } from '../language/translations.ts';
import { enter, signOut } from '../sign-in/enter.ts';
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
  const held = useCredentials();
  const name = held.person?.name ?? me?.user;
  const others = held.person?.tenants.filter(({ code }) => code !== me?.tenant) ?? [];
  return (
    <Menu shadow="md" position="top-start" withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <UnstyledButton className={classes.account} title={t.account}>
          <Text size="sm" fw={600} truncate>
            {name ?? me?.tenant ?? 'Tenon'}
          </Text>
          <Text size="xs" c="dimmed" truncate>
            {t[me?.role ?? 'platform']}
            {name && me && ` · ${me.tenant}`}
          </Text>
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        {others.map(({ code, name }) => (
          <Menu.Item
            key={code}
            leftSection={<Building2 size={15} />}
            onClick={() => enter({ ...held, tenantCode: code })}
          >
            {t.switchTo(name ?? code)}
          </Menu.Item>
        ))}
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
