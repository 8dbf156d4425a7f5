import { ActionIcon, Menu, Text, TextInput } from '@mantine/core';
import { deleteSession, type Session, updateSession } from '@tenon/contracts';
import { Ellipsis, GitBranch, Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { useAction } from '../api/hooks.ts';
import { useWords } from '../language/words.ts';
import { Confirm } from '../shell/confirm.tsx';
import { useText } from './text.ts';

export function SessionMenu({
  session,
  title,
  onFork,
}: {
  session: Session;
  title: string;
  onFork: () => void;
}): ReactNode {
  const [t, words] = [useText(), useWords()];
  const navigate = useNavigate();
  const params = { id: session.id };
  const [name, setName] = useState<string>();
  const [deleting, setDeleting] = useState(false);
  const rename = useAction(updateSession, { onSuccess: () => setName(undefined) });
  const remove = useAction(deleteSession, { onSuccess: () => navigate('/chat') });

  return (
    <>
      <Menu shadow="md" position="bottom-end" withInitialFocusPlaceholder={false}>
        <Menu.Target>
          <ActionIcon variant="subtle" color="gray" aria-label={t.actions}>
            <Ellipsis size={18} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item leftSection={<Pencil size={15} />} onClick={() => setName(title)}>
            {t.rename}
          </Menu.Item>
          <Menu.Item leftSection={<GitBranch size={15} />} onClick={onFork}>
            {t.fork}
          </Menu.Item>
          <Menu.Item leftSection={<Trash2 size={15} />} color="red" onClick={() => setDeleting(true)}>
            {words.delete}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      <Confirm
        opened={name !== undefined}
        title={t.rename}
        action={words.save}
        color="tenon"
        loading={rename.isPending}
        onClose={() => setName(undefined)}
        onConfirm={() => rename.mutate({ params, body: { title: name?.trim() || null } })}
      >
        <TextInput
          data-autofocus
          label={words.name}
          maxLength={500}
          value={name ?? ''}
          onChange={({ target }) => setName(target.value)}
        />
      </Confirm>
      <Confirm
        opened={deleting}
        title={t.deleteChat}
        action={words.delete}
        loading={remove.isPending}
        onClose={() => setDeleting(false)}
        onConfirm={() => remove.mutate({ params })}
      >
        <Text size="sm">{t.deleteHint}</Text>
      </Confirm>
    </>
  );
}
