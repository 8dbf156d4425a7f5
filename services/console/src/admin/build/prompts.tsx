import {
  deletePromptFile,
  getPromptFile,
  listPromptFiles,
  PromptFile,
  putPromptFile,
} from '@tenon/contracts';
import { documentsPage } from '../documents/documents-page.tsx';
import { titles } from '../text/titles.ts';

export default documentsPage({
  api: {
    schema: PromptFile.pick({ content: true }),
    list: listPromptFiles,
    get: getPromptFile,
    put: putPromptFile,
    delete: deletePromptFile,
  },
  scoped: true,
  title: titles.prompts,
  about: [
    'What every session is told, such as AGENTS.md and SOUL.md.',
    '每个会话都会读到的内容，例如 AGENTS.md 和 SOUL.md。',
    'AGENTS.md や SOUL.md など、すべてのセッションに伝える内容です。',
    'AGENTS.md, SOUL.md처럼 모든 세션에 전달되는 내용입니다.',
  ],
  columns: ['content', 'updated_at'],
  fields: [{ path: 'content', as: 'code' }],
});
