// How far an update has come.
import type { Changes } from '../../../contracts/changes.ts';
import { isDone } from '../../../record/ledger.ts';
import type { RunRecord } from '../../../record/record.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf } from '../../../workspace/editing/delta.ts';
import { unitsOf } from '../plan/plan.ts';
import { refOf } from '../stack.ts';
import { notesOf, updatersOf } from '../types.ts';
import { hasPassed } from '../verdict.ts';
import { cut } from './causes.ts';
import { updatesOf } from './record.ts';
import type { Update, UpdateStart } from './types.ts';

const MAX_REASON_CHARS = 1000;

export type Progress = Awaited<ReturnType<typeof progressOf>>;

export async function progressOf(record: RunRecord, update: Update, start: UpdateStart) {
  const load = (ref: string) => getJsonArtifact<Changes>(record.store, ref);
  const tries = updatersOf(record.ledger).filter(({ task }) => task.update === update.id);
  const last = tries.at(-1);
  const edits = last?.result?.edits ?? {};
  const held = await load(start.held);
  const changes = applyDelta(await load(start.changes), edits);
  return {
    update,
    start,
    tries,
    last,
    held,
    untouched: await load(start.untouched),
    /** What the pull request would hold. */
    changes,
    byModel: [...new Set([...start.byModel, ...Object.keys(edits)])],
    /** Whether a model has nothing left to do but for what the test may find. */
    isEdited: last ? isDone(last) : !start.asksModel,
    /** Whether there is anything to push. */
    hasNews: start.merge !== undefined || Object.keys(deltaOf(held, changes)).length > 0,
    basis: notesOf(record, 'update baseline').find((note) => note.update === update.id),
    test: notesOf(record, 'update test').findLast(
      (note) => note.update === update.id && note.changes === refOf(changes),
    ),
  };
}

/** That of the update which is being prepared. Undefined if it could not be begun. */
export async function currentProgress(record: RunRecord): Promise<Progress | undefined> {
  const update = notesOf(record, 'update').at(-1);
  return update?.start && progressOf(record, update, update.start);
}

/** Why it cannot be put to a person. Undefined if it can. */
export function whyNotReady({ basis, isEdited, hasNews, last, test }: Progress): string | undefined {
  const { stop, summary = '' } = last?.result ?? {};
  const short = (text: string) => cut(text.trim(), MAX_REASON_CHARS);
  if (basis?.failure) return short(basis.failure);
  if (!isEdited) return short(`The model could not make the change: ${stop?.message ?? 'it was not run.'}`);
  if (!hasNews) return short(`The model changed nothing. ${summary}`);
  return test && hasPassed(test) ? undefined : short(`With the update, the test fails:\n${test?.trial.digest ?? ''}`);
}

/** The files that the playbook is for: those of the plan, and those that merges have brought. */
export function sourcesOf(record: RunRecord, url: string): Set<string> {
  return new Set([...unitsOf(record).flat(), ...updatesOf(record, url).flatMap(({ start }) => start?.added ?? [])]);
}
