import { isDeepStrictEqual } from 'node:util';
import type { Proposal, Review } from '../../../contracts/actions.ts';
import { counted } from '../../../contracts/collections.ts';
import type { Effect } from '../../../effects/effect.ts';
import { applyDelta } from '../../../workspace/editing/delta.ts';
import { provesFixes } from '../fixes/tries.ts';
import { fixersOf } from '../fixes/types.ts';
import { reviewChanges } from '../result/review.ts';
import { type MigrationPlanning, originsOf, pathsByModel } from '../stack.ts';
import { Board } from '../units/board.ts';

interface PilotArgs {
  unitsLeft: number;
  review: Review;
}

/** Its only effect is that the run goes on spending. */
export const continueAfterPilot: Effect<PilotArgs, null> = {
  kind: 'continue_after_pilot',
  async preview({ unitsLeft, review }) {
    return { ...review, title: `Migrate the other ${counted(unitsLeft, 'unit')} as the pilot was`, plan: null };
  },
  repeatable: true,
  apply: async () => ({ message: 'The run went on.', data: {} }),
};

export async function proposeContinuing(planning: MigrationPlanning): Promise<Proposal<PilotArgs>[]> {
  const { manifest, stack } = planning;
  const isFixing = provesFixes(manifest);
  const tries = stack.at(isFixing ? 'fix' : 'unit');
  const pilot = tries.at(-1);
  const untried = manifest.request.mends?.findings.filter((finding) => stack.tries.of(finding).length === 0) ?? [];
  const unitsLeft = (isFixing ? untried : new Board(planning).fresh).length;
  const isPast = isFixing
    ? new Set(fixersOf(planning.ledger).map(({ task }) => task.finding.id)).size > 1
    : pilot?.batch.phase !== 'pilot';
  if (!manifest.request.reviewPilot || !pilot || isPast || !pilot.result || unitsLeft === 0) return [];
  const { result, task } = pilot;
  const byModel = new Set([...pathsByModel({ result }), ...originsOf(stack.prepared.layers, pathsByModel)]);
  const review = await reviewChanges(planning, {}, applyDelta(stack.prepared.changes, result.edits), byModel);
  if (result.stop) review.warnings.unshift(`The pilot failed, and this is its best try: ${result.stop.message}`);
  const [note] = task.notes.slice(-1);
  if (note && isDeepStrictEqual(tries.at(-2)?.result?.edits, result.edits))
    review.warnings.unshift(`Your note "${note}" was not applied: the pilot's edits are the same as before.`);
  review.facts.push(['Pilot', `${counted(task.files.length, 'file')}: ${task.files.join(', ')}`]);
  return [{ kind: 'continue_after_pilot', args: { unitsLeft, review }, subject: task.agent }];
}
