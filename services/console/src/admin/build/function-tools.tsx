import { functionTools } from '@tenon/contracts';
import { documentsPage } from '../documents/documents-page.tsx';
import { titles } from '../text/titles.ts';

export default documentsPage({
  api: functionTools,
  title: titles.functionTools,
  about: [
    'Your own code as tools. Tenon calls the URL, or without one waits for the client’s result.',
    '把你自己的代码作为工具。Tenon 会调用该 URL；没有 URL 时则等待客户端返回结果。',
    '自分のコードをツールにします。Tenon が URL を呼び出し、URL がなければクライアントの結果を待ちます。',
    '직접 만든 코드를 도구로 사용합니다. Tenon이 URL을 호출하며, URL이 없으면 클라이언트의 결과를 기다립니다.',
  ],
  columns: ['description', 'url'],
  fields: [
    'description',
    {
      path: 'input_schema',
      as: 'yaml',
      label: ['Input schema', '输入 Schema', '入力スキーマ', '입력 스키마'],
    },
    'url',
    { path: 'secret', as: 'password' },
    'headers',
    { path: 'effect', label: ['Effect', '副作用', '副作用', '부수 효과'] },
    {
      path: 'timeout_seconds',
      label: ['Timeout (seconds)', '超时（秒）', 'タイムアウト（秒）', '제한 시간(초)'],
    },
  ],
});
