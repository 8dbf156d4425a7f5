import { ActionIcon } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { Check, Copy as CopyIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { useWords } from '../language/words.ts';

export function Copy({ text, className }: { text: string; className?: string }): ReactNode {
  const words = useWords();
  const { copy, copied } = useClipboard();
  const label = copied ? words.copied : words.copy;
  return (
    <ActionIcon
      className={className}
      variant="subtle"
      color="gray"
      aria-label={label}
      title={label}
      onClick={() => copy(text)}
    >
      {copied ? <Check size={14} /> : <CopyIcon size={14} />}
    </ActionIcon>
  );
}
