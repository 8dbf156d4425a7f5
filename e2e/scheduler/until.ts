import type { Api, Json } from '@tenon/testing';
import { expect } from 'vitest';

/** Reads a path until its answer matches, and returns that answer. */
export async function until(api: Api, path: string, expected: object): Promise<Json> {
  let answer: Json;
  await expect.poll(async () => (answer = await api.get(path))).toMatchObject(expected);
  return answer;
}
