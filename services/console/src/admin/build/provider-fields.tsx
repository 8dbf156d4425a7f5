import type { ProviderSpec } from '@tenon/contracts';
import type { Field } from '../form/field.ts';
import { useModels } from '../form/suggestions.ts';
import type { Column } from '../show/column.tsx';
import { Value } from '../show/value.tsx';

export const providerColumns: Column<ProviderSpec>[] = [
  'protocol',
  'base_url',
  { label: 'models', show: ({ models }) => <Value name="models" value={Object.keys(models)} /> },
];

/** Of a tenant's own provider, and of one that the operator offers. */
export const providerFields: Field[] = [
  'protocol',
  { path: 'base_url', placeholder: 'https://api.example.com/v1' },
  { path: 'api_key', as: 'password' },
  'max_concurrency',
  {
    path: 'models',
    each: [
      'kind',
      { path: 'context', as: 'text', placeholder: '200k' },
      'max_output_tokens',
      {
        path: 'pricing.input',
        label: ['Input price ($ per 1M)', '输入价格（$/百万）', '入力単価（$/100万）', '입력 가격($/100만)'],
      },
      {
        path: 'pricing.output',
        label: ['Output price ($ per 1M)', '输出价格（$/百万）', '出力単価（$/100万）', '출력 가격($/100만)'],
      },
      { path: 'fallbacks', suggest: useModels, wide: false, when: ({ kind }) => kind !== 'embedding' },
    ],
  },
  'headers',
];
