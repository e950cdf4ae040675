import type { Manifest } from '../contracts/manifest.ts';
import type { Progress } from '../contracts/protocol/messages.ts';
import { memberRun } from '../contracts/protocol/run-state.ts';
import { readProgress } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

/** A campaign's has a line for each repository at work, and their figures added in. */
export async function progressOf(store: Store, { run }: Pick<Manifest, 'run'>): Promise<Progress | undefined> {
  const stored = await readProgress(store, run);
  if (!stored?.members) return stored;
  const { members, ...progress } = stored;
  for (const name of members) {
    const own = await readProgress(store, memberRun(run, name));
    progress.active.push(`${name}: ${own?.phase ?? 'launch'}${own?.total ? ` ${own.done}/${own.total}` : ''}`);
    progress.findings += own?.findings ?? 0;
    progress.tokens += own?.tokens ?? 0;
    progress.usd = (progress.usd ?? 0) + (own?.usd ?? 0);
    progress.delay ??= own?.delay;
  }
  return progress;
}
