import { providers } from '@tenon/contracts';
import { documentsPage } from '../documents/documents-page.tsx';
import { titles } from '../text/titles.ts';
import { providerColumns, providerFields } from './provider-fields.tsx';

export default documentsPage({
  api: providers,
  title: titles.providers,
  about: [
    'Where models are served, and what they cost.',
    '模型的服务地址及其价格。',
    'モデルの提供元と料金です。',
    '모델이 제공되는 곳과 그 가격입니다.',
  ],
  columns: [...providerColumns, 'updated_at'],
  fields: providerFields,
  template: { protocol: 'openai' },
});
