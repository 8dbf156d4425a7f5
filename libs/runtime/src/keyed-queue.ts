/** Runs work that shares a key one after another, in the order given. */
export class KeyedQueue {
  private readonly last = new Map<string, Promise<unknown>>();

  run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.last.get(key) ?? Promise.resolve()).then(work);
    const done: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.last.get(key) === done && this.last.delete(key));
    this.last.set(key, done);
    return result;
  }
}
