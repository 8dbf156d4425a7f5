import { z } from 'zod';
import { allow } from '../caller.ts';
import { ByName, Timestamp } from '../ids.ts';
import { ProviderSpec } from '../providers.ts';
import { PageQuery, pageSchema, route } from '../route.ts';
import { TenantCode } from '../tenants.ts';

export const OfferSpec = ProviderSpec.extend({
  tenants: z
    .union([z.literal('*'), z.array(TenantCode).max(10_000)])
    .describe('The codes of the tenants that may use it, or * for all, present and future.'),
});
export type OfferSpec = z.infer<typeof OfferSpec>;

const OfferStamp = z.object({ name: z.string(), revision: z.int(), updated_at: Timestamp });

/** A provider that the operator runs or pays for. */
export const Offer = OfferSpec.extend(OfferStamp.shape).meta({ id: 'OfferedProvider' });
export type Offer = z.infer<typeof Offer>;

const platform = { service: 'model-router', roles: allow.platform } as const;
const one = { ...platform, path: '/admin/v1/providers/{name}', params: ByName } as const;

export const putOffer = route({
  ...one,
  name: 'putOfferedProvider',
  method: 'PUT',
  summary: 'Offer a provider to tenants',
  body: OfferSpec.extend(OfferStamp.partial().shape),
  response: Offer,
  status: 'upsert',
  headers: ['If-Match'],
});

export const getOffer = route({
  ...one,
  name: 'getOfferedProvider',
  method: 'GET',
  summary: 'Read an offered provider',
  response: Offer,
});

export const deleteOffer = route({
  ...one,
  name: 'deleteOfferedProvider',
  method: 'DELETE',
  summary: 'Withdraw an offered provider',
  headers: ['If-Match'],
});

export const listOffers = route({
  ...platform,
  name: 'listOfferedProviders',
  method: 'GET',
  path: '/admin/v1/providers',
  summary: 'List the offered providers',
  query: PageQuery,
  response: pageSchema(Offer),
});
