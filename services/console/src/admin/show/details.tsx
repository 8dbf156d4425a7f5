import { Button, Modal, Stack } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useWords } from '../../language/words.ts';
import { type Label, useSay } from '../text/say.ts';

interface Props {
  title: string;
  label?: Label;
  /** Of the button. */
  size?: 'xs' | 'sm';
  /** Mounted only while the dialog is open. */
  children: ReactNode | ((close: () => void) => ReactNode);
}

/** A row's button that opens a dialog. */
export function Details({ title, label = 'details', size = 'xs', children }: Props): ReactNode {
  const words = useWords();
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <Button variant="default" size={size} onClick={open}>
        {useSay()(label)}
      </Button>
      <Modal
        opened={opened}
        onClose={close}
        size="lg"
        title={title}
        closeButtonProps={{ 'aria-label': words.close }}
      >
        <Stack>{typeof children === 'function' ? children(close) : children}</Stack>
      </Modal>
    </>
  );
}
