import { setTimeout as sleep } from 'node:timers/promises';

interface Write {
  bytes: Uint8Array;
  hasBegun: boolean;
  /** When it ended, by `performance.now()`. */
  endedMs?: number;
  done: Promise<void>;
}

/**
 * Leaves a pause between two writes of one key. A value that is replaced while it waits is never sent: its writer is
 * answered once the newer one is stored.
 */
export class PacedWrites {
  private readonly latest = new Map<string, Write>();

  constructor(
    private readonly pauseMs: number,
    private readonly send: (key: string, bytes: Uint8Array) => Promise<unknown>,
  ) {}

  write(key: string, bytes: Uint8Array): Promise<void> {
    const last = this.latest.get(key);
    if (last && !last.hasBegun) last.bytes = bytes;
    // Many agents may store the same artifact at once.
    if (last && last.endedMs === undefined && Buffer.compare(last.bytes, bytes) === 0) return last.done;
    const write: Write = { bytes, hasBegun: false, done: this.pauseAfter(last).then(() => this.carryOut(key, write)) };
    this.latest.set(key, write);
    return write.done;
  }

  private async pauseAfter(last: Write | undefined): Promise<void> {
    if (!last) return;
    await last.done.catch(() => {}); // Its own writer is told.
    await sleep(Math.max(0, (last.endedMs ?? 0) + this.pauseMs - performance.now()));
  }

  private async carryOut(key: string, write: Write): Promise<void> {
    write.hasBegun = true;
    try {
      await this.send(key, write.bytes);
    } finally {
      Object.assign(write, { endedMs: performance.now(), bytes: new Uint8Array() });
      setTimeout(() => this.latest.get(key) === write && this.latest.delete(key), this.pauseMs).unref();
    }
  }
}
