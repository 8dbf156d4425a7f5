/** A promise that the test opens, to hold a scripted answer at one point. */
export type Gate = Promise<void> & { open(this: void): void };

export function gate(): Gate {
  const { promise, resolve } = Promise.withResolvers<void>();
  return Object.assign(promise, { open: resolve });
}
