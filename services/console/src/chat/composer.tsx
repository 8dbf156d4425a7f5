import { ActionIcon, Button, FileButton, Group } from '@mantine/core';
import type { InputPart, WhenBusy } from '@tenon/contracts';
import { ArrowUp, Paperclip, Square } from 'lucide-react';
import {
  type KeyboardEvent,
  type ReactNode,
  type Ref,
  useEffect,
  useImperativeHandle,
  useRef,
  useState,
} from 'react';
import { Problem } from '../shell/states.tsx';
import { AttachmentChips, useAttachments } from './attachments.tsx';
import { useCommandMenu } from './command-menu.tsx';
import { useText } from './text.ts';
import layout from './chat.module.css';
import classes from './composer.module.css';

export interface ComposerHandle {
  /** Puts text in the field, unless something is typed there. */
  offer(text: string): void;
}

interface ComposerProps {
  ref?: Ref<ComposerHandle>;
  /** What is typed is kept under this name, across a reload. */
  draftKey: string;
  group?: string | null;
  onSubmit: (input: InputPart[], whenBusy: WhenBusy) => Promise<void>;
  /** Given while a run is going on. */
  onStop?: () => void;
  children: ReactNode;
}

const longestKeptDraft = 100_000;

export function Composer({ ref, draftKey, group, onSubmit, onStop, children }: ComposerProps): ReactNode {
  const t = useText();
  const storageKey = `tenon.draft.${draftKey}`;
  const [text, setText] = useState(() => sessionStorage.getItem(storageKey) ?? '');
  const [sending, setSending] = useState(false);
  const [error, setError] = useState<unknown>();
  const attachments = useAttachments(group, setError);
  const commands = useCommandMenu(text, setText);
  const field = useRef<HTMLTextAreaElement>(null);
  useImperativeHandle(ref, () => ({ offer: (offered) => setText((typed) => typed || offered) }));
  useEffect(() => {
    if (text && text.length <= longestKeptDraft) sessionStorage.setItem(storageKey, text);
    else sessionStorage.removeItem(storageKey);
  }, [storageKey, text]);
  const ready =
    !sending && attachments.all.every(({ id }) => id) && (text.trim() !== '' || attachments.all.length > 0);

  async function send(whenBusy: WhenBusy = onStop ? 'steer' : 'queue'): Promise<void> {
    if (!ready) return;
    const files = attachments.all.map(({ id = '' }): InputPart => ({ type: 'file', file_id: id }));
    setSending(true);
    setError(undefined);
    setText('');
    try {
      await onSubmit([...(text.trim() ? [{ type: 'text', text } as const] : []), ...files], whenBusy);
      for (const { file } of attachments.all) attachments.remove(file);
    } catch (failure) {
      setError(failure);
      setText((since) => text + since);
    } finally {
      setSending(false);
      field.current?.focus();
    }
  }

  function handleKey(event: KeyboardEvent): void {
    // Enter also confirms a word in a Chinese, Japanese or Korean input method. Safari tells that by 229 alone.
    if (event.nativeEvent.isComposing || event.keyCode === 229) return;
    if (commands.handleKey(event)) return event.preventDefault();
    if (event.key === 'Escape') onStop?.();
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    void send(event.altKey ? 'queue' : undefined);
  }

  return (
    <div className={`${layout.column} ${classes.composer}`}>
      <Problem error={error} />
      <div
        className={classes.box}
        onDragOver={(event) => event.preventDefault()}
        onDrop={(event) => {
          if (event.dataTransfer.files.length > 0) event.preventDefault();
          attachments.add(event.dataTransfer.files);
        }}
      >
        {commands.menu}
        <AttachmentChips {...attachments} />
        <textarea
          ref={field}
          autoFocus
          rows={2}
          aria-label={t.message}
          {...commands.aria}
          placeholder={onStop ? t.steerPlaceholder : t.placeholder}
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={handleKey}
          onPaste={(event) => {
            // Office programs put a picture of the selection beside its text.
            if (event.clipboardData.files.length === 0 || event.clipboardData.types.includes('text/rtf'))
              return;
            event.preventDefault();
            attachments.add(event.clipboardData.files);
          }}
        />
        <Group gap={6} p={8} pt={0} wrap="nowrap">
          <FileButton
            multiple
            onChange={attachments.add}
            inputProps={{ onClick: ({ currentTarget }) => (currentTarget.value = '') }}
          >
            {(props) => (
              <ActionIcon
                {...props}
                variant="subtle"
                color="gray"
                size={30}
                aria-label={t.attach}
                title={t.attach}
              >
                <Paperclip size={16} />
              </ActionIcon>
            )}
          </FileButton>
          {children}
          <Group gap={6} ml="auto" wrap="nowrap">
            {onStop && ready && (
              <Button variant="subtle" size="xs" onClick={() => void send('queue')}>
                {t.queue}
              </Button>
            )}
            {onStop && (
              <ActionIcon variant="default" size={30} aria-label={t.stop} title={t.stop} onClick={onStop}>
                <Square size={12} fill="currentColor" />
              </ActionIcon>
            )}
            <ActionIcon
              size={30}
              aria-label={onStop ? t.steer : t.send}
              disabled={!ready}
              loading={sending}
              onClick={() => void send()}
            >
              <ArrowUp size={17} />
            </ActionIcon>
          </Group>
        </Group>
      </div>
    </div>
  );
}
