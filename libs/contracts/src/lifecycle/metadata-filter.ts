import { z } from 'zod';
import { messageOf } from '../errors.ts';
import { readJson } from '../input.ts';

/** It stays text until the session service reads it, so that a client can pass it as it is. */
export const MetadataFilter = z
  .string()
  .superRefine((text, context) => {
    try {
      if (
        !z.record(z.string(), z.unknown()).safeParse(readJson(new TextEncoder().encode(text), 'It')).success
      )
        context.addIssue('Expected a JSON object, such as {"ticket": 7}');
    } catch (error) {
      context.addIssue(messageOf(error));
    }
  })
  .describe('A JSON object whose every field the metadata must have. Or metadata[KEY]=VALUE for each field.');
