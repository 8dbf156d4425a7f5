import { deleteOffer, getOffer, listOffers, OfferSpec, putOffer } from '@tenon/contracts';
import { providerColumns, providerFields } from '../build/provider-fields.tsx';
import { documentsPage } from '../documents/documents-page.tsx';
import { titles } from '../text/titles.ts';

export default documentsPage({
  api: { schema: OfferSpec, list: listOffers, get: getOffer, put: putOffer, delete: deleteOffer },
  title: titles.offers,
  about: [
    'Models that you run or pay for, offered to tenants.',
    '由你运行或付费、提供给租户使用的模型。',
    '運用者が運用または費用負担し、テナントに提供するモデルです。',
    '운영자가 운영하거나 비용을 내고 테넌트에 제공하는 모델입니다.',
  ],
  columns: [...providerColumns, 'tenants'],
  fields: [{ path: 'tenants', as: 'yaml', placeholder: '[acme, globex]' }, ...providerFields],
  template: { protocol: 'openai', tenants: '*' },
});
