import { Button, type ButtonProps, FileInput, Modal, Stack, TextInput } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import type { CallInput } from '@tenon/client';
import type { ResponseOf, RouteSpec } from '@tenon/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../../api/hooks.ts';
import { useWords } from '../../language/words.ts';
import { type Label, useSay } from '../text/say.ts';
import type { Field } from './field.ts';
import { Fields } from './fields.tsx';
import { Form } from './form.tsx';
import { issueAt, issuesOf } from './issues.ts';
import type { Json } from './paths.ts';
import { shapeOf } from './shape.ts';

interface Props<Route extends RouteSpec> extends ButtonProps {
  route: Route;
  label: Label;
  /** Its `body` is what the form starts with. */
  input?: CallInput<Route> | ((file?: File) => CallInput<Route>);
  /** What it acts on, for the dialog's title. */
  subject?: string;
  /** Asks for these fields of the body. */
  fields?: Field[];
  /** Asks for these parameters of the path. */
  params?: Field[];
  /** Asks for a file with one of these extensions, which is sent as the body. */
  file?: string;
  /** Asks for a confirmation, and says what will be lost. */
  warning?: Label;
  /** The confirmation is to type the subject. */
  grave?: boolean;
  /** Shows the answer until the dialog is closed, and then forgets it. */
  result?: (answer: ResponseOf<Route>) => ReactNode;
  onDone?: (answer: ResponseOf<Route>) => void;
}

/** A button that calls a route: at once, or from a dialog if there is something to ask or to show. */
export function Action<Route extends RouteSpec>(props: Props<Route>): ReactNode {
  const {
    route,
    label,
    input = {},
    subject,
    fields,
    params,
    file,
    warning,
    grave,
    result,
    onDone,
    children,
    ...button
  } = props;
  const say = useSay();
  const words = useWords();
  const asks = Boolean(fields ?? params ?? file ?? warning);
  const [draft, setDraft] = useState<{ body: Json; path: Json; upload?: File; typed?: string }>();
  const action = useAction(route, {
    quiet: asks,
    onSuccess(answer) {
      setDraft(undefined);
      if (!result) notifications.show({ message: `${say(label)}: ${say('done')}` });
      onDone?.(answer);
    },
  });
  const given = (typeof input === 'function' ? input(draft?.upload) : input) as CallInput<RouteSpec>;
  const send = (): void =>
    action.mutate({
      upload: draft?.upload,
      ...given,
      ...(fields && { body: draft?.body }),
      ...(params && { params: draft?.path }),
    } as CallInput<Route>);
  const close = (): void => {
    setDraft(undefined);
    action.reset();
  };
  const issues = issuesOf(action.error);
  const showsResult = result && action.isSuccess;
  const isIncomplete =
    (grave && draft?.typed !== subject) ||
    (file && !draft?.upload) ||
    Object.keys(draft?.path ?? {}).length < (params?.length ?? 0);

  return (
    <>
      <Button
        variant="default"
        {...button}
        c={warning && 'var(--mantine-color-error)'}
        loading={!asks && action.isPending}
        onClick={() =>
          asks ? setDraft({ body: (given.body ?? {}) as Json, path: given.params ?? {} }) : send()
        }
      >
        {say(label)}
      </Button>
      <Modal
        opened={Boolean(draft ?? showsResult)}
        onClose={close}
        closeOnClickOutside={false}
        size={warning ? 'md' : 'lg'}
        title={[say(label), subject].filter(Boolean).join(' · ')}
        closeButtonProps={{ 'aria-label': words.close }}
      >
        {showsResult && <Stack>{result(action.data)}</Stack>}
        {draft && !showsResult && (
          <Form
            shape={fields && route.body ? shapeOf(route.body) : {}}
            fields={fields}
            value={draft.body}
            error={action.error}
            onChange={(body) => setDraft({ ...draft, body })}
            onSubmit={send}
            buttons={
              <>
                <Button
                  type="submit"
                  color={warning && 'red.9'}
                  loading={action.isPending}
                  disabled={Boolean(isIncomplete)}
                >
                  {say(label)}
                </Button>
                <Button variant="default" onClick={close}>
                  {words.cancel}
                </Button>
              </>
            }
          >
            {warning && <div>{say(warning)}</div>}
            {grave && (
              <TextInput
                label={say('typeToConfirm')}
                placeholder={subject}
                onChange={({ target }) => setDraft({ ...draft, typed: target.value })}
              />
            )}
            {params && route.params && (
              <Fields
                fields={params}
                shape={shapeOf(route.params)}
                value={draft.path}
                issues={issues}
                onChange={(path) => setDraft({ ...draft, path })}
              />
            )}
            {file && (
              <FileInput
                label={say('file')}
                placeholder={file}
                accept={file}
                error={issueAt(issues, 'file')}
                onChange={(upload) => setDraft({ ...draft, upload: upload ?? undefined })}
              />
            )}
            {children}
          </Form>
        )}
      </Modal>
    </>
  );
}
