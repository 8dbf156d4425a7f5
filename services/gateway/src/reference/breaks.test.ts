import { expect, test } from 'vitest';
import { z } from 'zod';
import { breaksBetween } from './breaks.ts';
import { toOpenApi } from './openapi.ts';

const base = {
  name: 'act',
  service: 'gateway',
  method: 'POST',
  path: '/v1/a',
  summary: '',
  roles: ['admin', 'member'],
};
const between = (before, after) =>
  breaksBetween(toOpenApi([{ ...base, ...before }]), toOpenApi([{ ...base, ...after }]));
const takes = (a) => ({ body: z.strictObject({ a }) });
const gives = (a) => ({ response: z.object({ a }).meta({ id: 'Answer' }) });
const event = (type, data = z.string()) => z.object({ type: z.literal(type), data });
const text = z.string();
const tree = (leaf) => {
  const node = z.object({ leaf, children: z.array(z.lazy(() => node)) }).meta({ id: 'Tree' });
  return { response: node };
};

test.each([
  ['was removed', {}, { path: '/v1/b' }],
  ['was removed', {}, { method: 'PUT' }],
  ['was renamed', {}, { name: 'other' }],
  ['was closed to member', {}, { roles: ['admin'] }],
  ['was closed to anyone', { roles: 'anyone' }, {}],
  ['201 was removed', { ...gives(text), status: 'upsert' }, gives(text)],
  ['200 lost text/csv', { ...gives(text), produces: ['text/csv'] }, gives(text)],
  ['body lost text/plain', { accepts: ['text/plain'] }, { accepts: ['text/html'] }],
  ['parameters.header.If-Match was removed', { headers: ['If-Match'] }, {}],
  ['parameters.query.a was removed', { query: z.object({ a: text }) }, {}],
  ['parameters.query.a became required', {}, { query: z.object({ a: text }) }],
  ['body.a was removed', takes(text), { body: z.looseObject({}) }],
  ['body.a became required', takes(text.optional()), takes(text)],
  ['body.a became required', {}, takes(text)],
  ['body.a lost null', takes(text.nullable()), takes(text)],
  ['body.a lost number', takes(z.number()), takes(z.int())],
  ['body.a lost string', takes(text), takes(z.enum(['x']))],
  ['body.a lost any value', takes(z.unknown()), takes(text)],
  ['body.a lost "y"', takes(z.enum(['x', 'y'])), takes(z.literal('x'))],
  ['body.a has another maxLength', takes(text), takes(text.max(9))],
  ['body.a has another minimum', takes(z.int().min(0)), takes(z.int().min(1))],
  ['body.a has another pattern', takes(text.regex(/a/)), takes(text.regex(/b/))],
  ['body.a[] has another maxLength', takes(z.array(text.max(9))), takes(z.array(text.max(8)))],
  ['body.a.* lost any value', takes(z.object({})), takes(z.strictObject({}))],
  ['body.a keys has another maxLength', takes(z.record(text, text)), takes(z.record(text.max(9), text))],
  ['200.a was removed', gives(text), { response: z.object({}) }],
  ['200.a became optional', gives(text), gives(text.optional())],
  ['200.a may now be null', gives(text), gives(text.nullable())],
  ['200.a may now be number', gives(z.int()), gives(z.number())],
  ['200.a may now be any value', gives(text), gives(z.unknown())],
  ['200.a has another format', gives(z.iso.datetime()), gives(text)],
  ['200.a.* lost string', gives(z.record(text, text)), gives(z.record(text, z.int()))],
  ['200.a lost "ended"', gives(z.union([event('began'), event('ended')])), gives(event('began'))],
  [
    '200.a.data lost string',
    gives(event('began')),
    gives(z.union([event('began', z.int()), event('ended')])),
  ],
  [
    '200.a.b was removed',
    gives(z.object({ b: text })),
    gives(z.union([z.object({ b: text }), z.object({})])),
  ],
  ['200.leaf lost string', tree(text), tree(z.int())],
  ['default lost "gone"', { error: z.enum(['late', 'gone']) }, { error: z.enum(['late']) }],
])('it is a break that: %s', (found, before, after) => {
  expect(between(before, after)).toContain(`POST /v1/a ${found}`);
});

test.each([
  ['a role', {}, { roles: ['admin', 'member', 'auditor'] }],
  ['an optional parameter', {}, { query: z.object({ a: text.optional() }) }],
  ['an optional body', {}, takes(text.optional())],
  ['an optional field', takes(text), { body: z.strictObject({ a: text.optional(), b: text.optional() }) }],
  ['a wider type', takes(z.int().max(9)), takes(z.number().max(10).or(text).nullable())],
  ['any text for a choice', takes(z.enum(['x', 'y'])), takes(text)],
  ['a field of an answer', gives(text), { response: z.object({ a: text, b: z.literal('b') }) }],
  ['a field that is always there', gives(text.optional()), gives(text)],
  ['an event type', gives(event('began')), gives(z.union([event('began'), event('ended', z.int())]))],
  ['an error code', { error: z.enum(['late']) }, { error: z.enum(['late', 'gone']) }],
  ['nothing, to a schema that holds itself', tree(text), tree(text)],
])('it is no break to add %s', (_, before, after) => {
  expect(between(before, after)).toEqual([]);
});
