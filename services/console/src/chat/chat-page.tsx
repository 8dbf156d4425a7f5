import { Drawer } from '@mantine/core';
import { useDisclosure, useHotkeys, useMediaQuery } from '@mantine/hooks';
import { type ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { useWords } from '../language/words.ts';
import { NewChat } from './new-chat.tsx';
import { OpenChat } from './open-chat.tsx';
import { SessionList } from './session-list.tsx';
import { useText } from './text.ts';
import classes from './chat.module.css';

export default function ChatPage(): ReactNode {
  const [t, words] = [useText(), useWords()];
  const id = useParams()['*'];
  const navigate = useNavigate();
  const narrow = useMediaQuery('(max-width: 48em)', false, { getInitialValueInEffect: false });
  const [opened, { open, close }] = useDisclosure();
  useHotkeys([['mod+shift+O', () => void navigate('/chat')]], []);
  const onShowList = narrow ? open : undefined;

  return (
    <div className={classes.chat}>
      {narrow ? (
        <Drawer
          opened={opened}
          onClose={close}
          size={300}
          title={t.sessions}
          closeButtonProps={{ 'aria-label': words.close }}
        >
          <SessionList onLeave={close} />
        </Drawer>
      ) : (
        <div className={classes.side}>
          <SessionList />
        </div>
      )}
      <div className={classes.pane}>
        {id ? <OpenChat key={id} id={id} onShowList={onShowList} /> : <NewChat onShowList={onShowList} />}
      </div>
    </div>
  );
}
