import type { Phase } from '../../contracts/browsing.ts';
import { groupBy } from '../../contracts/collections.ts';
import type { Progress } from '../../contracts/protocol/messages.ts';
import { hasEnded, type RunState } from '../../contracts/protocol/run-state.ts';
import { type Ledger, resultsOf } from '../../record/ledger.ts';
import type { RecordReader } from '../../record/record.ts';

/** In the workflow's order, without those that found nothing to do. Each agent counts once, in however many epochs. */
export async function readPhases(reader: RecordReader, state: RunState): Promise<Phase[]> {
  const [{ ledger }, folds] = await Promise.all([reader.readWhatIsSound(state), reader.folds(state.folded)]);
  const steps = [...folds, state]
    .flatMap(({ epoch, steps }) => (epoch === state.epoch ? Object.entries(steps) : []))
    .flatMap(([step, result]) => (step.startsWith(':') ? [] : { name: step.replace(/ \d+$/, ''), result }));
  const worked = new Set(steps.flatMap(({ name, result }) => (isEmpty(result) ? [] : name)));
  const entries = groupBy(stillMeant(ledger, state), ({ batch }) => batch.phase);
  const placed = steps.filter(({ name, result }) => !worked.has(name) || !isEmpty(result));
  return [...new Set([...placed.map(({ name }) => name), ...entries.keys()])]
    .filter((name) => worked.has(name) || entries.has(name))
    .map((name) => {
      const own = entries.get(name) ?? [];
      const results = resultsOf(own);
      return { name, total: own.length, done: results.length, failed: results.filter(({ stop }) => stop).length };
    });
}

/** Adds what the workflow is doing now, which the record shows only later. */
export function withProgress(phases: Phase[], { status }: Pick<RunState, 'status'>, progress?: Progress): Phase[] {
  if (!progress || hasEnded(status)) return phases;
  const { phase: name, total, done, failed } = progress;
  const known = phases.find((phase) => phase.name === name);
  if (!known) return [...phases, { name, total, done, failed }];
  const isAhead = total > known.total || (status === 'running' && total === known.total && done > known.done);
  return isAhead ? phases.with(phases.indexOf(known), { name, total, done, failed }) : phases;
}

/** An agent that an epoch left unfinished, and that the next has not planned again, will never run. */
function stillMeant(ledger: Ledger, { epoch, status }: RunState): Ledger {
  const planned = new Set(ledger.flatMap(({ batch }) => (batch.epoch === epoch ? batch.phase : [])));
  return ledger.filter(
    ({ result, batch }) => result || (status !== 'complete' && (batch.epoch === epoch || !planned.has(batch.phase))),
  );
}

function isEmpty(result: unknown): boolean {
  if (Array.isArray(result)) return result.length === 0;
  return !result || (typeof result === 'object' && 'count' in result && result.count === 0);
}
