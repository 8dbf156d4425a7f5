import { Alert, Button, Stack } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import { notifications } from '@mantine/notifications';
import { useMutation, useQueryClient } from '@tanstack/react-query';
import { hasCode } from '@tenon/contracts';
import mergePatch from 'json-merge-patch';
import { type ReactNode, useState } from 'react';
import { translations } from '../../language/translations.ts';
import { useWords } from '../../language/words.ts';
import type { Field } from '../form/field.ts';
import { Form } from '../form/form.tsx';
import type { Json } from '../form/paths.ts';
import { type Shape, writablePart } from '../form/shape.ts';
import { Difference } from '../show/difference.tsx';

const useText = translations({
  discard: ['Discard changes', '放弃更改', '変更を破棄', '변경 취소'],
  conflict: [
    'Somebody changed this while you were editing',
    '在你编辑期间，有人修改了此项',
    '編集中に他の人が変更しました',
    '편집하는 동안 다른 사람이 변경했습니다',
  ],
  merge: [
    'Put my changes on top of theirs',
    '在其基础上应用我的更改',
    'その上に自分の変更を適用',
    '그 위에 내 변경 사항 적용',
  ],
});

interface Props {
  shape: Shape;
  fields: Field[];
  /** As the server has it now. For a new one, what to start from. */
  document: Json;
  /** `base` is the document as it was when the edit began. */
  save(this: void, value: Json, base: Json): Promise<unknown>;
  onSaved?: () => void;
  isNew?: boolean;
  /** Inputs that come first, given what the server last refused. */
  children?: (error: Error | null) => ReactNode;
}

/** Keeps an edit until it is saved. If the document has changed meanwhile, neither change is lost. */
export function Editor({ shape, fields, document, save, onSaved, isNew, children }: Props): ReactNode {
  const t = useText();
  const words = useWords();
  const queries = useQueryClient();
  const [draft, setDraft] = useState<{ base: Json; value: Json }>();
  const latest = writablePart(shape, document);
  const { base, value } = draft ?? { base: document, value: latest };
  const saving = useMutation({
    // After a refusal too, so that a conflict can show what changed.
    mutationFn: (sent: Json) => save(sent, base).finally(() => queries.invalidateQueries()),
    onSuccess(_answer, sent) {
      // What was typed while the request was under way is still unsaved.
      setDraft((now) => (now && now.value !== sent ? now : undefined));
      notifications.show({ message: words.saved });
      onSaved?.();
    },
  });
  useWindowEvent('beforeunload', (event) => draft && event.preventDefault());

  const restart = (next?: Json): void => {
    setDraft(next && { base: document, value: next });
    saving.reset();
  };
  const before = writablePart(shape, base);
  const isOvertaken = hasCode(saving.error, 'conflict') && JSON.stringify(base) !== JSON.stringify(document);
  const conflict = (
    <Alert color="orange" title={t.conflict}>
      <Stack gap="xs" align="stretch" mah="40vh">
        <Difference from={before} to={latest} />
        <Button
          variant="default"
          flex="none"
          onClick={() =>
            restart(
              mergePatch.apply(structuredClone(latest), mergePatch.generate(before, value) ?? {}) as Json,
            )
          }
        >
          {t.merge}
        </Button>
      </Stack>
    </Alert>
  );

  return (
    <Form
      shape={shape}
      fields={fields}
      value={value}
      error={saving.error}
      problem={isOvertaken ? conflict : undefined}
      onChange={(next) => setDraft({ base, value: next })}
      onSubmit={() => saving.mutate(value)}
      buttons={
        <>
          <Button type="submit" loading={saving.isPending}>
            {isNew ? words.create : words.save}
          </Button>
          {draft && !isNew && (
            <Button variant="default" onClick={() => restart()}>
              {t.discard}
            </Button>
          )}
        </>
      }
    >
      {children?.(saving.error)}
    </Form>
  );
}
