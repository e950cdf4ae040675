import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf } from '../contracts/errors.ts';
import type { Store } from './store.ts';

/** What time, or someone who frees space or renews a key, can fix. */
const OUTAGES = 'ENOSPC EDQUOT EIO EROFS EACCES EPERM EMFILE ENFILE ENOMEM EBUSY EAGAIN ESTALE ETIMEDOUT'.split(' ');
const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 2000;

/** The store was still failing when the wait for it was called off. */
export class OutageError extends Error {
  override readonly name = 'OutageError';
}

/**
 * Waits out a store that is full or failing, for as long as it takes. Nothing is spent meanwhile, since a call is
 * claimed in the store before it is sent, and a reply that has been paid for stays in memory until it can be saved.
 */
export class RetryingStore implements Store {
  readonly location: string;
  private waiting = 0;

  constructor(
    private readonly store: Store,
    private readonly notify: (line: string) => void,
    private readonly signal?: AbortSignal,
  ) {
    this.location = store.location;
  }

  get isFailing(): boolean {
    return this.waiting > 0;
  }

  get: Store['get'] = (key) => this.persist(() => this.store.get(key));
  create: Store['create'] = (key, bytes) => this.persist(() => this.store.create(key, bytes));
  put: Store['put'] = (key, bytes, options) => this.persist(() => this.store.put(key, bytes, options));
  link: Store['link'] = (from, to) => this.persist(async () => (await this.store.link?.(from, to)) ?? false);
  list: Store['list'] = (folder) => this.persist(() => this.store.list(folder));
  remove: Store['remove'] = (key) => this.persist(() => this.store.remove(key));

  private persist<T>(operation: () => Promise<T>): Promise<T> {
    return operation().catch((error) => {
      if (!hasCode(error, ...OUTAGES)) throw error;
      return this.waitOut(error, operation);
    });
  }

  private async waitOut<T>(cause: unknown, operation: () => Promise<T>): Promise<T> {
    const problem = `The store ${this.location} is failing (${messageOf(cause)}).`;
    if (this.waiting++ === 0) this.notify(`${problem} The work waits for it, and nothing is being spent.`);
    try {
      for (let waitMs = FIRST_WAIT_MS; !this.signal?.aborted; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
        await sleep(waitMs);
        try {
          const result = await operation();
          if (this.waiting === 1) this.notify(`The store ${this.location} works again.`);
          return result;
        } catch (error) {
          if (!hasCode(error, ...OUTAGES)) throw error;
        }
      }
    } finally {
      this.waiting--;
    }
    throw new OutageError(`${problem} Fix that, and resume the run.`);
  }
}
