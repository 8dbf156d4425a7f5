import { ActionIcon, Group, Menu, useMantineColorScheme } from '@mantine/core';
import { Check, Languages, type LucideIcon, SunMoon } from 'lucide-react';
import type { ReactNode } from 'react';
import { languages, setLanguage, useLanguage } from '../language/translations.ts';
import { useText } from './text.ts';

export function Preferences(): ReactNode {
  const t = useText();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  const schemes = { light: t.light, dark: t.dark, auto: t.auto };
  return (
    <Group gap={2} wrap="nowrap">
      <Choice
        label={t.language}
        icon={Languages}
        options={languages}
        value={useLanguage()}
        onChange={setLanguage}
      />
      <Choice
        label={t.appearance}
        icon={SunMoon}
        options={schemes}
        value={colorScheme}
        onChange={setColorScheme}
      />
    </Group>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  icon: LucideIcon;
  options: Record<Value, string>;
  value: Value;
  onChange: (value: Value) => void;
}

function Choice<Value extends string>({
  label,
  icon: Icon,
  options,
  value,
  onChange,
}: ChoiceProps<Value>): ReactNode {
  return (
    <Menu shadow="md" withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" aria-label={label} title={label}>
          <Icon size={17} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {(Object.keys(options) as Value[]).map((option) => (
          <Menu.Item
            key={option}
            aria-current={option === value}
            rightSection={option === value && <Check size={14} />}
            onClick={() => onChange(option)}
          >
            {options[option]}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
