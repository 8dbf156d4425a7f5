import { Box, Center } from '@mantine/core';
import { agentPrefix, createSession, type InputPart, listModels } from '@tenon/contracts';
import { Bot, MessagesSquare, Unplug } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Navigate, useNavigate, useSearchParams } from 'react-router';
import { useAccount } from '../api/account.ts';
import { clientFor } from '../api/credentials.ts';
import { useApi } from '../api/hooks.ts';
import { Empty, Problem } from '../shell/states.tsx';
import { ChatBar } from './chat-bar.tsx';
import { Composer } from './composer.tsx';
import { ModelPicker, Picker } from './picker.tsx';
import { submit } from './submit.ts';
import { useText } from './text.ts';

/** The session is made with the first message, so that looking at this page leaves nothing behind. */
export function NewChat({ onShowList }: { onShowList?: () => void }): ReactNode {
  const t = useText();
  const navigate = useNavigate();
  const { roles } = useAccount();
  const [query, setQuery] = useSearchParams();
  const [model, setModel] = useState<string | null>(null);
  const listed = useApi(listModels);
  const agents = (listed.data?.data ?? [])
    .filter(({ kind }) => kind === 'agent')
    .map(({ id }) => id.slice(agentPrefix.length));
  const agent = query.get('agent') ?? (agents.includes('default') ? 'default' : (agents[0] ?? 'default'));
  // A message that was refused is sent again to the same session.
  const made = useRef<{ id: string; choice: string }>(undefined);

  const lacksModel = !listed.isFetching && listed.data?.data.every(({ kind }) => kind !== 'chat');
  if (lacksModel && roles.includes('admin')) return <Navigate to="/first-run" replace />;

  async function start(input: InputPart[]): Promise<void> {
    const choice = `${agent} ${model}`;
    if (made.current?.choice !== choice) {
      const { id } = await clientFor(createSession).call(createSession, {
        body: { agent, model: model ?? undefined },
      });
      made.current = { id, choice };
    }
    await navigate(`/chat/${await submit(made.current.id, input, 'queue')}`);
  }

  return (
    <>
      <ChatBar title={t.newChat} onShowList={onShowList} />
      <Center flex={1} mih={0}>
        {listed.error ? (
          <Box p="md">
            <Problem error={listed.error} retry={listed.refetch} />
          </Box>
        ) : lacksModel ? (
          <Empty icon={Unplug} title={t.noModel} hint={t.noModelHint} />
        ) : (
          <Empty icon={MessagesSquare} title={t.welcome} hint={t.welcomeHint} />
        )}
      </Center>
      <Composer draftKey="new" onSubmit={start}>
        <Picker
          label={t.agent}
          icon={Bot}
          options={[...new Set([...agents, agent])]}
          value={agent}
          onChange={(name) => setQuery({ agent: name }, { replace: true })}
        />
        <ModelPicker value={model} onChange={setModel} />
      </Composer>
    </>
  );
}
