import { Box, Text, VisuallyHidden } from '@mantine/core';
import {
  cancelRun,
  forkSession,
  getSession,
  type InputPart,
  updateSession,
  type WhenBusy,
} from '@tenon/contracts';
import { type ReactNode, useRef, useState, useSyncExternalStore } from 'react';
import { useNavigate } from 'react-router';
import { useAction, useApi } from '../api/hooks.ts';
import { Loading, Problem } from '../shell/states.tsx';
import { ChatBar } from './chat-bar.tsx';
import { Composer, type ComposerHandle } from './composer.tsx';
import { ContextMeter } from './context-meter.tsx';
import { conversationOf } from './conversation.ts';
import { ModelPicker } from './picker.tsx';
import { RewindDialog } from './rewind-dialog.tsx';
import { type RowActions, RowView } from './row-view.tsx';
import { SessionMenu } from './session-menu.tsx';
import { submit } from './submit.ts';
import { useText } from './text.ts';
import { Transcript, type TranscriptHandle } from './transcript.tsx';
import classes from './chat.module.css';

export function OpenChat({ id, onShowList }: { id: string; onShowList?: () => void }): ReactNode {
  const t = useText();
  const navigate = useNavigate();
  const [conversation] = useState(() => conversationOf(id));
  const view = useSyncExternalStore(conversation.subscribe, () => conversation.view);
  const { rows, activeRun } = view;
  const params = { id };
  // The conversation has read it already.
  const session = useApi(getSession, { params }, { enabled: Boolean(rows), staleTime: 5000 }).data;
  const [rewinding, setRewinding] = useState<{ seq: number; text: string }>();
  const [composer, transcript] = [useRef<ComposerHandle>(null), useRef<TranscriptHandle>(null)];
  const cancel = useAction(cancelRun);
  const update = useAction(updateSession);
  const fork = useAction(forkSession, { onSuccess: (copy) => navigate(`/chat/${copy.id}`) });

  const opening = view.hasEarlier ? undefined : rows?.find((row) => row.type === 'user')?.message.text;
  const title = session?.title || opening?.slice(0, 120) || t.untitled;
  const actions: RowActions = {
    session: id,
    activeRun,
    fork: (through_seq) =>
      fork.mutate({ params, body: { through_seq, title: t.forkOf(title).slice(0, 500) } }),
    rewind: setRewinding,
  };

  async function send(input: InputPart[], whenBusy: WhenBusy): Promise<void> {
    transcript.current?.toEnd();
    const next = await submit(id, input, whenBusy);
    if (next !== id) await navigate(`/chat/${next}`);
  }

  return (
    <>
      <ChatBar title={rows ? title : t.transcript} onShowList={onShowList}>
        {session && <ContextMeter id={id} />}
        {session && <SessionMenu session={session} title={title} onFork={() => actions.fork()} />}
      </ChatBar>
      {rows ? (
        <Transcript
          ref={transcript}
          view={view}
          rows={rows}
          onNearStart={() => void conversation.loadEarlier()}
        >
          {(row) => <RowView row={row} output={view.outputs[row.key]} actions={actions} />}
        </Transcript>
      ) : (
        <Box className={classes.column} flex={1} py="lg">
          {!view.error && <Loading />}
        </Box>
      )}
      <div className={classes.column}>
        <Problem error={view.error} retry={conversation.open} />
        <Text role="status" size="xs" c="dimmed" ta="center">
          {!view.connected && !view.error ? (
            t.reconnecting
          ) : (
            <VisuallyHidden>
              {activeRun ? t.working : rows?.at(-1)?.type === 'end' && t.answered}
            </VisuallyHidden>
          )}
        </Text>
      </div>
      <Composer
        ref={composer}
        draftKey={id}
        group={session?.group}
        onSubmit={send}
        onStop={activeRun ? () => cancel.mutate({ params: { id: activeRun } }) : undefined}
      >
        <ModelPicker
          value={session?.model ?? null}
          onChange={(model) => update.mutate({ params, body: { model } })}
        />
      </Composer>
      {rewinding && (
        <RewindDialog
          session={id}
          before={rewinding.seq}
          onClose={() => setRewinding(undefined)}
          onTakenBack={() => composer.current?.offer(rewinding.text)}
        />
      )}
    </>
  );
}
