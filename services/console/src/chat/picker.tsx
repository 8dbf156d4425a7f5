import { NativeSelect } from '@mantine/core';
import { listModels } from '@tenon/contracts';
import { Cpu, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApi } from '../api/hooks.ts';
import { useText } from './text.ts';
import classes from './composer.module.css';

interface PickerProps {
  label: string;
  icon: LucideIcon;
  options: (string | { value: string; label: string })[];
  value: string;
  onChange: (value: string) => void;
}

export function Picker({ label, icon: Icon, options, value, onChange }: PickerProps): ReactNode {
  return (
    <NativeSelect
      size="xs"
      variant="filled"
      classNames={{ root: classes.picker, input: classes.pickerInput }}
      aria-label={label}
      leftSection={<Icon size={14} />}
      data={options}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}

/** Null leaves the choice to the agent. */
export function ModelPicker({
  value,
  onChange,
}: {
  value: string | null;
  onChange: (model: string | null) => void;
}): ReactNode {
  const t = useText();
  const listed = useApi(listModels).data?.data.filter(({ kind }) => kind === 'chat') ?? [];
  const models = new Set([...listed.map(({ id }) => id), ...(value ? [value] : [])]);
  return (
    <Picker
      label={t.model}
      icon={Cpu}
      options={[{ value: '', label: t.defaultModel }, ...models]}
      value={value ?? ''}
      onChange={(model) => onChange(model || null)}
    />
  );
}
