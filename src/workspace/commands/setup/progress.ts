import { setTimeout as sleep } from 'node:timers/promises';
import type { Progress } from '../../../contracts/protocol/messages.ts';
import { readProgress, writeProgress } from '../../../store/runs.ts';
import type { Store } from '../../../store/store.ts';

const EVERY_MS = 1000;
const SHOWN_LINES = 3;
const MAX_LINE_CHARS = 200;
/** Far more than is shown, since a line of a private key is known only by the lines above it. */
const TAIL_BYTES = 64 * 1024;
const NO_PROGRESS: Progress = { phase: 'setup', total: 0, done: 0, failed: 0, active: [], findings: 0, tokens: 0 };

/** Is told how a setup is going, and told nothing once it has ended. */
export type SetupListener = (setup: Progress['setup']) => Promise<void>;

/** Adds to the progress that the workflow last told of. */
export async function showSetup(store: Store, run: string, setup: Progress['setup']): Promise<void> {
  await writeProgress(store, run, { ...NO_PROGRESS, ...(await readProgress(store, run)), setup });
}

/** Tells `listener` of the time and the latest output for as long as `work` takes. Its failures are not the work's. */
export async function reportingOn<T>(
  listener: SetupListener,
  mask: (text: string) => string,
  work: (onOutput: (chunk: Buffer) => void) => Promise<T>,
): Promise<T> {
  const started = performance.now();
  const ended = new AbortController();
  let tail = Buffer.alloc(0);
  let isCut = false;
  async function report(): Promise<void> {
    let hasTold = false;
    while (await sleep(EVERY_MS, true, { signal: ended.signal }).catch(() => false)) {
      const output = latestLines(mask(wholeLines(tail.toString(), isCut)));
      await listener({ elapsedMs: Math.round(performance.now() - started), output }).catch(() => {});
      hasTold = true;
    }
    if (hasTold) await listener(undefined).catch(() => {});
  }
  const reporting = report();
  try {
    return await work((chunk) => {
      isCut ||= tail.length + chunk.length > TAIL_BYTES;
      tail = Buffer.concat([tail, chunk]).subarray(-TAIL_BYTES);
    });
  } finally {
    ended.abort();
    await reporting;
  }
}

/** Half a secret would not be masked. A progress bar ends its lines with a carriage return. */
function wholeLines(text: string, isCut: boolean): string {
  return text
    .split(/\r\n?|\n/)
    .slice(isCut ? 1 : 0, -1)
    .join('\n');
}

function latestLines(text: string): string[] {
  const lines = text.split('\n').map((line) => line.replaceAll('\t', ' ').trim());
  return lines
    .filter(Boolean)
    .slice(-SHOWN_LINES)
    .map((line) => line.slice(0, MAX_LINE_CHARS));
}
