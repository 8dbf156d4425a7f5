import { Group, SegmentedControl, Stack } from '@mantine/core';
import { type ReactNode, useRef, useState } from 'react';
import { Problem } from '../../shell/states.tsx';
import { useSay } from '../text/say.ts';
import type { Field } from './field.ts';
import { Fields } from './fields.tsx';
import { issuesOf } from './issues.ts';
import type { Json } from './paths.ts';
import type { Shape } from './shape.ts';
import { YamlInput } from './yaml-input.tsx';
import classes from './form.module.css';

interface Props {
  shape: Shape;
  /** With none, there is only YAML. Without the list, there is no value to edit. */
  fields?: Field[];
  value: Json;
  onChange(this: void, value: Json): void;
  onSubmit(this: void): void;
  /** What the server last answered. */
  error: Error | null;
  /** Shown in place of the error. */
  problem?: ReactNode;
  buttons: ReactNode;
  /** Inputs that come before the value's own. */
  children?: ReactNode;
}

/** Edits a value as its common fields, or whole as YAML. Only the server judges it. */
export function Form({ fields, onSubmit, error, problem, buttons, children, ...props }: Props): ReactNode {
  const say = useSay();
  const form = useRef<HTMLFormElement>(null);
  const [view, setView] = useState(fields?.length !== 0 ? 'form' : 'yaml');
  const issues = issuesOf(error);
  const hasMore =
    Object.keys(props.shape.properties ?? props.shape.oneOf ?? {}).length > 1 && Boolean(fields?.length);
  return (
    <form
      ref={form}
      onSubmit={(event) => {
        event.preventDefault();
        // React bubbles an event from a dialog's form to the page's.
        event.stopPropagation();
        onSubmit();
      }}
    >
      <Stack>
        {children}
        {view === 'form' ? (
          fields && <Fields {...props} fields={fields} issues={issues} />
        ) : (
          <YamlInput
            aria-label="YAML"
            minRows={12}
            issues={issues}
            value={props.value}
            onChange={(value) => props.onChange(value as Json)}
          />
        )}
        <Stack gap="xs" className={classes.footer}>
          {problem ?? (error && <Problem error={error} />)}
          <Group gap="xs">
            {buttons}
            {hasMore && (
              <SegmentedControl
                ml="auto"
                size="xs"
                aria-label={say('view')}
                value={view}
                data={[
                  { value: 'form', label: say('form') },
                  { value: 'yaml', label: 'YAML' },
                ]}
                // Leaving text that does not parse would lose it.
                onChange={(next) =>
                  [...(form.current?.querySelectorAll('textarea') ?? [])].every((area) =>
                    area.reportValidity(),
                  ) && setView(next)
                }
              />
            )}
          </Group>
        </Stack>
      </Stack>
    </form>
  );
}
