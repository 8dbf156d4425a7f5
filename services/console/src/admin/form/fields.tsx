import {
  ActionIcon,
  Button,
  Fieldset,
  Group,
  Input as Frame,
  Paper,
  Stack,
  Text,
  TextInput,
} from '@mantine/core';
import { isObject } from '@tenon/contracts';
import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { translations } from '../../language/translations.ts';
import { labelOf, useSay } from '../text/say.ts';
import type { Field, FieldSpec } from './field.ts';
import { Input } from './input.tsx';
import { type Issue, issueAt } from './issues.ts';
import { type Json, valueAt, withValue } from './paths.ts';
import { type Shape, shapeAt, variantsOf } from './shape.ts';
import classes from './form.module.css';

const useText = translations({
  // The contracts describe their fields in English alone.
  help: (english: string) => [english, '', '', ''],
  remove: (name: string) => [`Remove ${name}`, `移除 ${name}`, `${name} を削除`, `${name} 제거`],
  add: (list: string) => [`Add to ${list}`, `添加到${list}`, `${list}に追加`, `${list}에 추가`],
  newName: (list: string) => [
    `${list}: new name`,
    `${list}：新名称`,
    `${list}：新しい名前`,
    `${list}: 새 이름`,
  ],
});

interface Props<Value> {
  shape: Shape;
  value: Value;
  onChange(this: void, value: Value): void;
  issues: Issue[];
  /** The path of this value in the whole document, with a dot after it. */
  prefix?: string;
}

export function Fields({ fields, ...props }: Props<Json> & { fields: Field[] }): ReactNode {
  const say = useSay();
  return (
    <div className={classes.grid}>
      {fields.map((given, index) => {
        const field = typeof given === 'string' ? { path: given } : given;
        if ('Show' in field)
          return (
            <div key={index} className={classes.wide}>
              <field.Show value={props.value} />
            </div>
          );
        const value = 'path' in field ? valueAt(props.value, field.path) : undefined;
        const hasValue = value != null && !isObject(value);
        if (field.when && !field.when(props.value) && !hasValue) return null;
        if ('path' in field) return <OneField key={index} field={field} {...props} />;
        return (
          <Fieldset key={index} legend={say(field.group)} className={classes.group}>
            <Fields fields={field.fields} {...props} />
          </Fieldset>
        );
      })}
    </div>
  );
}

function OneField({
  field,
  value,
  onChange,
  issues,
  prefix = '',
  ...props
}: Props<Json> & { field: FieldSpec }): ReactNode {
  const t = useText();
  const label = useSay()(labelOf(field));
  const { isRequired, ...shape } = shapeAt(props.shape, field.path);
  const own = {
    shape,
    label,
    value: valueAt(value, field.path),
    onChange: (next: unknown) => onChange(withValue(value, field.path, next)),
  };
  const { type, additionalProperties } = variantsOf(shape)[0] ?? {};
  const isTextMap = isObject(additionalProperties) && additionalProperties.type === 'string';
  if (field.each ?? isTextMap)
    return <Items {...own} field={field} issues={issues} prefix={prefix + field.path} />;

  const isLong = !prefix && /^(description|.*url)$/.test(field.path);
  const isWide = field.wide ?? (type === 'array' || ['lines', 'code', 'yaml'].includes(field.as ?? ''));
  return (
    <div className={isWide ? classes.wide : isLong ? classes.long : undefined}>
      <Input
        {...own}
        options={field}
        withAsterisk={isRequired}
        description={t.help(shape.description ?? '') || undefined}
        error={issueAt(issues, prefix + field.path)}
      />
    </div>
  );
}

/** A list of objects, or a map of objects or of text. */
function Items({
  field,
  label,
  shape,
  value,
  onChange,
  issues,
  prefix,
}: Props<unknown> & { field: FieldSpec; label: string }): ReactNode {
  const t = useText();
  const say = useSay();
  const [newKey, setNewKey] = useState('');
  const { type, items, additionalProperties } = variantsOf(shape)[0] ?? {};
  const isList = type === 'array';
  const itemShape = (isList ? items : additionalProperties) as Shape;
  const entries: [string, unknown][] = Object.entries(typeof value === 'object' && value ? value : {});
  const set = (next: typeof entries): void =>
    onChange(isList ? next.map(([, item]) => item) : Object.fromEntries(next));
  const canAdd = isList || (newKey.trim() !== '' && !entries.some(([key]) => key === newKey.trim()));
  const add = (): void => {
    if (canAdd) set([...entries, [newKey.trim(), field.each ? {} : '']]);
    setNewKey('');
  };

  return (
    <Fieldset legend={label} className={classes.group}>
      <Stack gap="sm">
        {entries.map(([key, item], index) => {
          const name = isList ? `#${index + 1}` : key;
          const setItem = (next: unknown): void => set(entries.with(index, [key, next ?? '']));
          const remove = (
            <ActionIcon
              variant="subtle"
              color="gray"
              aria-label={t.remove(name)}
              onClick={() => set(entries.toSpliced(index, 1))}
            >
              <X size={16} />
            </ActionIcon>
          );
          return field.each ? (
            <Paper key={key} withBorder p="sm" role="group" aria-label={name}>
              <Group justify="space-between" wrap="nowrap" mb={4}>
                <Text fw={600} size="sm" truncate>
                  {name}
                </Text>
                {remove}
              </Group>
              <Fields
                fields={field.each}
                shape={itemShape}
                value={isObject(item) ? item : {}}
                onChange={setItem}
                issues={issues}
                prefix={`${prefix}.${key}.`}
              />
              <Frame.Error mt={4}>
                {issues.find((issue) => issue.field === `${prefix}.${key}`)?.message}
              </Frame.Error>
            </Paper>
          ) : (
            <div key={key} className={classes.entry}>
              <Input
                label={key}
                shape={itemShape}
                options={field}
                value={item}
                onChange={setItem}
                error={issueAt(issues, `${prefix}.${key}`)}
              />
              {remove}
            </div>
          );
        })}
        <Group gap="xs">
          {!isList && (
            <TextInput
              size="xs"
              aria-label={t.newName(label)}
              placeholder={field.placeholder ?? say('name')}
              value={newKey}
              onChange={({ target }) => setNewKey(target.value)}
              onKeyDown={(event) => {
                if (event.key !== 'Enter' || event.nativeEvent.isComposing) return;
                event.preventDefault();
                add();
              }}
            />
          )}
          <Button
            size="xs"
            variant="default"
            leftSection={<Plus size={14} />}
            aria-label={t.add(label)}
            disabled={!canAdd}
            onClick={add}
          >
            {say('add')}
          </Button>
        </Group>
        <Frame.Error>{issues.find((issue) => issue.field === prefix)?.message}</Frame.Error>
      </Stack>
    </Fieldset>
  );
}
