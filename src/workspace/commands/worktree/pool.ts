import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { pidExists } from '../../../store/lock.ts';
import type { Clone } from './clone.ts';
import { removeAll } from './remove.ts';

/** Clones of this process alone, each lent to one command at a time. */
export class Pool {
  private readonly idle: Clone[] = [];
  private readonly limit: LimitFunction;

  constructor(
    private readonly folder: string,
    size: number,
    private readonly cloneAt: (folder: string) => Promise<Clone>,
  ) {
    this.limit = pLimit(size);
  }

  use<T>(signal: AbortSignal, work: (clone: Clone) => Promise<T>): Promise<T> {
    return inTurn(this.limit, signal, async () => {
      const clone = this.idle.pop() ?? (await this.create());
      const result = await work(clone).catch((error) => {
        // After any other error, writes to it may still be under way.
        if (signal.aborted && error === signal.reason) this.idle.push(clone);
        throw error;
      });
      this.idle.push(clone);
      return result;
    });
  }

  private async create(): Promise<Clone> {
    const folder = freshFolder(this.folder);
    for (const name of readdirSync(this.folder)) {
      if (!pidExists(Number.parseInt(name, 10))) await removeAll(join(this.folder, name));
    }
    return this.cloneAt(folder);
  }
}

/** A real path in `parent` that nobody has used, named after this process. */
export function freshFolder(parent: string): string {
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  return join(realpathSync(parent), `${process.pid}-${randomBytes(4).toString('hex')}`);
}

/** An abort ends the wait for a turn at once. Work that has begun answers to the signal itself. */
export function inTurn<T>(limit: LimitFunction, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const giveUp = () => reject(signal.reason);
    signal.addEventListener('abort', giveUp, { once: true });
    limit(() => {
      signal.removeEventListener('abort', giveUp);
      signal.throwIfAborted();
      return work();
    }).then(resolve, reject);
  });
}
