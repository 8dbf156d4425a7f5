import { Button, Group, Modal, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { useWords } from '../language/words.ts';

interface ConfirmProps {
  opened: boolean;
  title: string;
  /** The label of the button that goes ahead. */
  action: string;
  color?: string;
  loading?: boolean;
  disabled?: boolean;
  onConfirm: () => void;
  onClose: () => void;
  children?: ReactNode;
}

export function Confirm({
  action,
  color = 'red',
  loading,
  disabled,
  onConfirm,
  children,
  ...modal
}: ConfirmProps): ReactNode {
  const words = useWords();
  return (
    <Modal {...modal} centered closeButtonProps={{ 'aria-label': words.close }}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          onConfirm();
        }}
      >
        <Stack>
          {children}
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={modal.onClose}>
              {words.cancel}
            </Button>
            <Button type="submit" color={color} loading={loading} disabled={disabled}>
              {action}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
