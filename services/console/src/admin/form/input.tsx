import {
  Autocomplete,
  NumberInput,
  PasswordInput,
  Select,
  Switch,
  TagsInput,
  Textarea,
  TextInput,
} from '@mantine/core';
import type { ReactNode } from 'react';
import { useSayValue } from '../text/say.ts';
import type { FieldOptions } from './field.ts';
import { choicesOf, type Shape, variantsOf } from './shape.ts';
import { monospace, YamlInput } from './yaml-input.tsx';

export interface InputProps {
  shape: Shape;
  options: FieldOptions;
  value: unknown;
  /** With undefined when it is cleared. */
  onChange(this: void, value: unknown): void;
  label: string;
  description?: string;
  error?: string;
  withAsterisk?: boolean;
}

const noSuggestions = (): string[] => [];

/** The input that suits one field of a contract. */
export function Input({ shape, options, value, onChange, ...frame }: InputProps): ReactNode {
  const sayValue = useSayValue();
  const { as, suggest: useSuggestions = noSuggestions } = options;
  const suggestions = useSuggestions();
  const variants = variantsOf(shape);
  const { type, format, items } = variants[0] ?? {};
  const choices = choicesOf(shape);
  const fallback =
    typeof shape.default === 'object' ? undefined : (shape.default as string | undefined)?.toString();
  const common = { ...frame, placeholder: options.placeholder ?? fallback, inputWrapperOrder: helpBelow };
  const setText = (text: string | null): void => onChange(text || undefined);
  const isText = value == null || typeof value === 'string' || typeof value === 'number';
  const text = { ...common, value: isText ? `${value ?? ''}` : '' };
  const typed = { ...text, onChange: ({ target }: { target: { value: string } }) => setText(target.value) };
  const yaml = <YamlInput {...common} minRows={2} value={value} onChange={onChange} />;

  if (as === 'yaml') return yaml;
  if (!as && type === 'boolean') {
    const { withAsterisk: _required, ...rest } = frame;
    const checked = Boolean(value ?? shape.default ?? shape.description?.includes('On unless'));
    return <Switch {...rest} checked={checked} onChange={({ target }) => onChange(target.checked)} />;
  }
  if (!as && type === 'array' && variantsOf(items as Shape)[0]?.type === 'string') {
    const tags = value ?? shape.default ?? [];
    if (!Array.isArray(tags) || tags.some((tag) => typeof tag !== 'string')) return yaml;
    // A rule or an argument may hold a comma, and may come twice.
    return (
      <TagsInput
        {...common}
        data={suggestions}
        splitChars={[]}
        allowDuplicates
        value={tags as string[]}
        onChange={onChange}
      />
    );
  }
  // The YAML view can have put anything here.
  if (!isText || (!as && (type === 'object' || type === 'array'))) return yaml;
  if (choices.length > 0) {
    const data = choices.map((choice) => ({ value: choice, label: sayValue(choice) }));
    return (
      <Select
        {...common}
        placeholder={fallback && sayValue(fallback)}
        data={data}
        value={text.value || null}
        allowDeselect={!frame.withAsterisk}
        onChange={setText}
      />
    );
  }
  if (!as && (type === 'number' || type === 'integer')) {
    // Half-typed numbers, such as "0.", come as text.
    const setNumber = (number: string | number): void => onChange(number === '' ? undefined : Number(number));
    return (
      <NumberInput
        {...common}
        hideControls
        allowNegative={false}
        allowDecimal={type === 'number'}
        value={value ?? ''}
        onChange={setNumber}
      />
    );
  }
  if (format === 'date-time') {
    const setTime = (local: string): void => setText(local && new Date(local).toISOString());
    return (
      <TextInput
        {...common}
        type="datetime-local"
        max="9999-12-31T23:59"
        value={toLocalTime(text.value)}
        onChange={({ target }) => setTime(target.value)}
      />
    );
  }
  if (as === 'password') return <PasswordInput {...typed} autoComplete="new-password" />;
  if (as === 'lines') return <Textarea {...typed} autosize minRows={3} maxRows={24} />;
  if (as === 'code')
    return <Textarea {...typed} autosize minRows={6} maxRows={30} spellCheck={false} styles={monospace} />;
  return options.suggest ? (
    <Autocomplete {...text} data={suggestions} limit={100} onChange={setText} />
  ) : (
    <TextInput {...typed} />
  );
}

/** So that inputs side by side line up. */
const helpBelow: ('label' | 'input' | 'error' | 'description')[] = ['label', 'input', 'error', 'description'];

function toLocalTime(iso: string): string {
  const time = new Date(iso);
  if (Number.isNaN(time.getTime())) return '';
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
