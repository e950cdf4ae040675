import { describeTask } from '../agents/role.ts';
import type { Notices, ProgressUpdate } from '../contracts/protocol/messages.ts';
import { writeProgress } from '../store/runs.ts';
import type { OpenRuns } from './open-runs.ts';

const PROGRESS_EVERY_MS = 100;

/** Progress goes to the store, where any command can read it, and costs the run's history nothing. */
export function createNotices(runs: OpenRuns): Notices {
  const unwritten = new Map<string, ProgressUpdate>();

  async function write(nonce: string): Promise<void> {
    const pulse = unwritten.get(nonce);
    unwritten.delete(nonce);
    if (!pulse) return;
    const { kind, store, reader } = await runs.get(pulse);
    const { run, nonce: _, tasks, active, beside = [], closing: __, ...counts } = pulse;
    const names: string[] = [];
    for (const agent of [...active.flatMap((index) => (tasks ? { tasks, index } : [])), ...beside]) {
      const task = (await reader.tasks(agent.tasks))[agent.index];
      if (task) names.push(describeTask(kind, task));
    }
    await writeProgress(store, run, { ...counts, active: names });
  }

  return {
    pulse(pulse) {
      const { closing } = pulse;
      if (closing)
        runs.get(pulse).then(
          ({ atWork }) => atWork.letGo(closing),
          () => {},
        );
      // A failure here would also fail the run's activities, which report it.
      if (!unwritten.has(pulse.nonce)) setTimeout(() => write(pulse.nonce).catch(() => {}), PROGRESS_EVERY_MS).unref();
      unwritten.set(pulse.nonce, pulse);
    },
    cancelled: (run) => runs.abort(run),
  };
}
