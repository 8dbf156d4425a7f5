import { allow } from '@tenon/contracts';
import { MessagesSquare, Rocket } from 'lucide-react';
import { adminPages } from '../admin/pages.ts';
import type { ConsolePage } from './page.ts';

/** The first that a role may see is its home. */
export const pages: ConsolePage[] = [
  {
    path: 'chat',
    title: ['Chat', '对话', 'チャット', '대화'],
    icon: MessagesSquare,
    section: 'work',
    roles: allow.users,
    load: () => import('../chat/chat-page.tsx'),
  },
  {
    path: 'first-run',
    title: ['Connect a model', '连接模型', 'モデルを接続', '모델 연결'],
    icon: Rocket,
    roles: allow.admins,
    load: () => import('../first-run/first-run-page.tsx'),
  },
  ...adminPages,
];
