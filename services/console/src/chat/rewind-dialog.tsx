import { Radio, Stack } from '@mantine/core';
import { type RewindRequest, rewindSession } from '@tenon/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/hooks.ts';
import { Confirm } from '../shell/confirm.tsx';
import { useText } from './text.ts';

interface RewindDialogProps {
  session: string;
  /** The event of the message to take back. */
  before: number;
  onTakenBack: () => void;
  onClose: () => void;
}

export function RewindDialog({ session, before, onTakenBack, onClose }: RewindDialogProps): ReactNode {
  const t = useText();
  const [restore, setRestore] = useState<RewindRequest['restore']>('both');
  const rewind = useAction(rewindSession, {
    onSuccess: () => {
      if (restore !== 'files') onTakenBack();
      onClose();
    },
  });
  return (
    <Confirm
      opened
      title={t.rewindHere}
      action={t.rewind}
      color="tenon"
      loading={rewind.isPending}
      onClose={onClose}
      onConfirm={() => rewind.mutate({ params: { id: session }, body: { to_seq: before - 1, restore } })}
    >
      <Stack role="radiogroup" aria-label={t.rewind} gap="xs">
        {(['both', 'conversation', 'files'] as const).map((choice) => (
          <Radio
            key={choice}
            name="restore"
            label={t[choice]}
            checked={choice === restore}
            onChange={() => setRestore(choice)}
          />
        ))}
      </Stack>
    </Confirm>
  );
}
