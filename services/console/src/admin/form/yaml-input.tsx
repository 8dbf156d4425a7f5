import { Textarea, type TextareaProps } from '@mantine/core';
import { isObject } from '@tenon/contracts';
import { type ReactNode, useState } from 'react';
import { LineCounter, parseDocument, stringify } from 'yaml';
import { translations } from '../../language/translations.ts';
import type { Issue } from './issues.ts';

const useText = translations({
  line: (line: number) => [`Line ${line}`, `第 ${line} 行`, `${line} 行目`, `${line}번째 줄`],
  mapping: [
    'Expected fields, such as key: value',
    '应为 key: value 形式的字段',
    'key: value 形式のフィールドを入力してください',
    'key: value 형식의 필드를 입력하세요',
  ],
});

export const monospace = {
  input: { fontFamily: 'var(--mantine-font-family-monospace)', color: 'var(--mantine-color-text)' },
};

export function toYaml(value: unknown): string {
  return value === undefined
    ? ''
    : stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).replace(/^\{\}\n$/, '');
}

interface Props extends Omit<TextareaProps, 'value' | 'onChange'> {
  value: unknown;
  onChange(this: void, value: unknown): void;
  /** The value is a whole document, and these are what the server said of it. */
  issues?: Issue[];
}

/** Text that does not parse is kept as typed, and stops its form from being sent. */
export function YamlInput({ value, onChange, issues, error, ...input }: Props): ReactNode {
  const t = useText();
  const [typed, setTyped] = useState<{ text: string; value: unknown; problem?: string }>();
  const current = typed && JSON.stringify(typed.value) === JSON.stringify(value) ? typed : undefined;
  const text = current?.text ?? toYaml(value);

  function read(source: string): { value: unknown; problem?: string } {
    const lineCounter = new LineCounter();
    const document = parseDocument(source, { lineCounter, prettyErrors: false });
    const [fault] = document.errors;
    if (fault)
      return { value, problem: `${t.line(lineCounter.linePos(fault.pos[0]).line)}: ${fault.message}` };
    try {
      const parsed: unknown = document.toJS() ?? (issues ? {} : undefined);
      JSON.stringify(parsed);
      return issues && !isObject(parsed) ? { value, problem: t.mapping } : { value: parsed };
    } catch (cause) {
      // An alias that points nowhere, or at itself.
      return { value, problem: String(cause) };
    }
  }

  const located = issues?.flatMap(({ field, message }) => {
    const line = lineOf(text, field);
    return line ? [`${t.line(line)}: ${message}`] : [];
  });
  return (
    <Textarea
      {...input}
      ref={(element) => element?.setCustomValidity(current?.problem ?? '')}
      autosize
      spellCheck={false}
      styles={monospace}
      value={text}
      error={current?.problem ?? (located?.join(' · ') || error)}
      onChange={({ target }) => {
        const result = read(target.value);
        setTyped({ text: target.value, ...result });
        onChange(result.value);
      }}
    />
  );
}

/** Of the field, or else of the nearest of its parents that is written. */
function lineOf(text: string, field: string): number | undefined {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter });
  for (const path = field.split('.'); path.length > 0; path.pop()) {
    const range = (document.getIn(path, true) as { range?: number[] } | undefined)?.range;
    if (range) return lineCounter.linePos(range[0] ?? 0).line;
  }
  return undefined;
}
