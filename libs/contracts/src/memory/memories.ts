import { z } from 'zod';
import { allow } from '../caller.ts';
import { ById, Id, Name, Timestamp } from '../ids.ts';
import { PageQuery, pageSchema, route } from '../route.ts';

export const memoryLimits = { items: 1000, characters: 4_000_000, metadataBytes: 16_384 } as const;

const tooLarge = (message: string): object => ({ message, params: { too_large: true } });

const Content = z
  .string()
  .refine((text) => text.trim() !== '', 'Expected some text')
  .refine((text) => text.length <= memoryLimits.characters, tooLarge('At most 4,000,000 characters'));

const Metadata = z
  .record(z.string(), z.unknown())
  .refine((value) => JSON.stringify(value).length <= memoryLimits.metadataBytes, tooLarge('At most 16 KiB'));

const At = Timestamp.refine((time) => {
  const year = new Date(time).getUTCFullYear();
  return year >= 1 && year <= 9999;
}, 'Expected a year from 1 to 9999');

export const MemoryPlace = z.object({
  scope: z.enum(['user', 'group', 'team']).optional(),
  group: Name.optional(),
});
export type MemoryPlace = z.infer<typeof MemoryPlace>;

export const MemoryKind = z.enum(['note', 'document', 'conversation', 'summary', 'fact']);
export type MemoryKind = z.infer<typeof MemoryKind>;

export const MemoryItem = z.strictObject({
  content: Content,
  ...MemoryPlace.shape,
  at: At.optional().describe('When it happened or was said. Now, unless given.'),
  thread: Id.optional().describe('Items of one thread are neighbours, in the order in which they are added.'),
  metadata: Metadata.optional(),
});
export type MemoryItem = z.infer<typeof MemoryItem>;

const Entity = z.object({ name: z.string(), type: z.string() });

export const Fact = z.object({
  subject: Entity,
  relation: z.string(),
  object: Entity,
  exclusive: z.boolean().describe('Whether it replaces the subject’s earlier facts of this relation.'),
  superseded_by: z.string().nullable(),
});
export type Fact = z.infer<typeof Fact>;

export const Memory = z
  .object({
    id: z.string(),
    content: z.string().describe('In a list or a search result, one passage of a long memory.'),
    characters: z.int().describe('The length of the whole.'),
    kind: MemoryKind,
    scope: z.enum(['user', 'group', 'team', 'tenant']).describe('`tenant` holds the tenant’s own sessions.'),
    group: z.string().nullable(),
    at: Timestamp,
    thread: z.string().nullable(),
    metadata: z.record(z.string(), z.unknown()),
    source: z.object({ session_id: z.string(), run_id: z.string().nullable() }).nullable(),
    fact: Fact.nullable(),
    updated_at: Timestamp,
  })
  .meta({ id: 'Memory' });
export type Memory = z.infer<typeof Memory>;

export const SearchMode = z.enum(['keyword', 'fts', 'vector', 'hybrid']);
export type SearchMode = z.infer<typeof SearchMode>;

export const MemoryQuery = z.strictObject({
  query: z
    .string()
    .max(4000)
    .refine((text) => text.trim() !== '', 'Expected some text'),
  mode: SearchMode.default('hybrid'),
  limit: z.int().min(1).max(500).default(10),
  passages: z.int().min(1).max(20).default(1).describe('The most results from one long memory.'),
});
export type MemoryQuery = z.infer<typeof MemoryQuery>;

export const FoundMemory = Memory.extend({
  score: z.number(),
  via: z.string().optional().describe('The fact from which the graph led to this one.'),
});
export type FoundMemory = z.infer<typeof FoundMemory>;

export const MemoryResults = z.object({
  data: z.array(FoundMemory),
  mode: SearchMode.describe('The mode that was used.'),
  notices: z.array(z.string()).describe('Why the search fell back to text, or may have missed something.'),
});
export type MemoryResults = z.infer<typeof MemoryResults>;

const memories = { service: 'memory', roles: allow.users } as const;
const one = { ...memories, path: '/v1/memories/{id}', params: ById } as const;

export const addMemories = route({
  ...memories,
  name: 'addMemories',
  method: 'POST',
  path: '/v1/memories',
  summary: 'Save memories, all or none',
  body: z.strictObject({
    items: z
      .array(MemoryItem)
      .min(1)
      .max(memoryLimits.items)
      .refine(
        (items) => items.reduce((sum, { content }) => sum + content.length, 0) <= 2 * memoryLimits.characters,
        tooLarge('At most 8,000,000 characters in one request'),
      ),
  }),
  response: z.object({ data: z.array(z.object({ id: z.string() })) }),
  status: 201,
});

export const addMemoryDocument = route({
  ...memories,
  name: 'addMemoryDocument',
  method: 'POST',
  path: '/v1/memories/documents',
  summary: 'Save the text of a document, sent as the body or uploaded before',
  query: MemoryPlace.extend({ name: Id.optional(), at: At.optional() }),
  body: z.strictObject({ file_id: Id, metadata: Metadata.optional() }),
  accepts: [
    'text/plain',
    'text/markdown',
    'text/html',
    'application/pdf',
    'application/vnd.openxmlformats-officedocument.wordprocessingml.document',
    'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
    'application/vnd.openxmlformats-officedocument.presentationml.presentation',
  ],
  response: Memory,
  status: 201,
});

export const searchMemories = route({
  ...memories,
  name: 'searchMemories',
  method: 'POST',
  path: '/v1/memories/search',
  summary: 'Search all the memory that the caller may read, or one scope',
  body: MemoryQuery.extend(MemoryPlace.shape),
  response: MemoryResults,
});

export const listMemories = route({
  ...memories,
  name: 'listMemories',
  method: 'GET',
  path: '/v1/memories',
  summary: 'List the memories of a scope, last added first',
  query: PageQuery.extend({
    ...MemoryPlace.shape,
    kind: MemoryKind.optional(),
    entity: Id.optional().describe('Only facts about this entity, superseded ones too.'),
  }),
  response: pageSchema(Memory),
});

export const getMemory = route({
  ...one,
  name: 'getMemory',
  method: 'GET',
  summary: 'Read a memory whole',
  response: Memory,
});

export const updateMemory = route({
  ...one,
  name: 'updateMemory',
  method: 'PATCH',
  summary: 'Replace a memory’s content, time or metadata',
  body: z.strictObject({ content: Content, at: At, metadata: Metadata }).partial(),
  response: Memory,
});

export const deleteMemory = route({
  ...one,
  name: 'deleteMemory',
  method: 'DELETE',
  summary: 'Delete a memory',
});

export const MemoryStatus = z.object({
  scope: Memory.shape.scope,
  group: Memory.shape.group,
  chunks: z.int(),
  unembedded: z.int().describe('Chunks that wait for the embedding model.'),
  embedding_model: z.string().nullable().describe('Of the stored vectors, with their width.'),
  embedding_error: z.string().nullable(),
});
export type MemoryStatus = z.infer<typeof MemoryStatus>;

export const getMemoryStatus = route({
  ...memories,
  name: 'getMemoryStatus',
  method: 'GET',
  path: '/v1/memories/status',
  summary: 'The size and the embedding backlog of each scope that the caller may read',
  response: z.object({ data: z.array(MemoryStatus) }),
});
