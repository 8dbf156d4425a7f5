import { Id, Name, WorkflowInput } from '@tenon/contracts';
import { z } from 'zod';

export type Frame = { type: string } & Record<string, unknown>;
export type Send = (frame: Frame) => void;

const Block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({
    type: z.literal('image'),
    source: z.object({ type: z.literal('base64'), media_type: z.string(), data: z.string() }),
  }),
]);

export const Permission = z.discriminatedUnion('behavior', [
  z.object({
    behavior: z.literal('allow'),
    updatedInput: z.record(z.string(), z.unknown()).nullish(),
    updatedPermissions: z.array(z.looseObject({ type: z.string() })).nullish(),
  }),
  z.object({ behavior: z.literal('deny'), message: z.string().nullish(), interrupt: z.boolean().nullish() }),
]);
export type Permission = z.infer<typeof Permission>;

/** What a host sends. `command` and `workflow` are Stem's names, with fields of Tenon's own. */
export const HostFrame = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('user'),
    message: z.object({ content: z.union([z.string(), z.array(Block)]) }),
  }),
  z.object({
    type: z.literal('control_request'),
    request_id: Id,
    request: z.object({ subtype: z.string(), mode: z.string().optional(), model: z.string().nullish() }),
  }),
  z.object({
    type: z.literal('control_response'),
    response: z.discriminatedUnion('subtype', [
      z.object({ subtype: z.literal('success'), request_id: Id, response: Permission }),
      z.object({ subtype: z.literal('error'), request_id: Id, error: z.string().optional() }),
    ]),
  }),
  z.object({ type: z.literal('command'), request_id: Id.optional(), command: z.string() }),
  z.object({
    type: z.literal('workflow'),
    request_id: Id.optional(),
    name: Name,
    input: WorkflowInput.default({}),
  }),
  z.object({ type: z.literal('keep_alive') }),
]);
export type HostFrame<Type = string> = Extract<z.infer<typeof HostFrame>, { type: Type }>;
