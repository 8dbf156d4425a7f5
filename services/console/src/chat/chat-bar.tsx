import { ActionIcon, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { PanelLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { useText } from './text.ts';
import classes from './chat.module.css';

interface ChatBarProps {
  title: string;
  /** Given where the list of sessions does not fit beside the chat. */
  onShowList?: () => void;
  children?: ReactNode;
}

export function ChatBar({ title, onShowList, children }: ChatBarProps): ReactNode {
  const t = useText();
  useDocumentTitle(`${title} · Tenon`);
  return (
    <div className={classes.bar}>
      {onShowList && (
        <ActionIcon variant="subtle" color="gray" aria-label={t.sessions} onClick={onShowList}>
          <PanelLeft size={18} />
        </ActionIcon>
      )}
      <Title order={1} className={classes.title}>
        {title}
      </Title>
      {children}
    </div>
  );
}
