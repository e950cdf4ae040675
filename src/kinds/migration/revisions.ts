// What people have asked to have changed.
import type { Preview, ReviewedFile } from '../../contracts/actions.ts';
import type { Action } from '../../contracts/protocol/actions.ts';
import type { RunRecord } from '../../record/record.ts';
import { getJsonArtifact } from '../../store/artifacts.ts';
import { unlessDamaged } from '../../store/store.ts';
import { filesTakenOut } from '../../workspace/editing/narrow.ts';
import { notesOf, type Rebase } from './types.ts';

/** A path whose changes `--only` or `--except` has taken out. A later note can bring it back. */
export interface TakenOut {
  action: string;
  notes: number;
}

/** The branches that were sent back, oldest first. */
export function revisionsOf(actions: readonly Action[]): Action[] {
  return actions.filter(({ kind, status }) => kind === 'create_branch' && status === 'revised');
}

/** The rebases that took place, oldest first. */
export function rebasesOf(record: RunRecord): Rebase[] {
  return notesOf(record, 'rebase').filter(({ refused }) => !refused);
}

/** Oldest first. */
export function revisionNotes(actions: readonly Action[]): string[] {
  const aboutEdits = actions.filter(({ kind }) => kind === 'create_branch' || kind === 'continue_after_pilot');
  return aboutEdits.flatMap(({ decision }) =>
    decision?.decision === 'revise' && decision.note.trim() ? decision.note : [],
  );
}

export function lastRevisionTakesNoModel(actions: readonly Action[]): boolean {
  return revisionsOf(actions).at(-1)?.decision?.note.trim() === '';
}

export async function takenOutOf({ actions, store, damage }: RunRecord): Promise<Map<string, TakenOut>> {
  const taken = new Map<string, TakenOut>();
  for (const action of revisionsOf(actions)) {
    const { id, digest, decision } = action;
    if (!decision?.only && !decision?.except) continue;
    const { diff } = (await unlessDamaged(getJsonArtifact<Preview>(store, digest), damage)) ?? {};
    const files = (diff && (await unlessDamaged(getJsonArtifact<ReviewedFile[]>(store, diff), damage))) || [];
    const notes = revisionNotes(actions.slice(0, actions.indexOf(action) + 1)).length;
    for (const { path, from = path } of filesTakenOut(files, decision))
      taken.set(path, { action: id, notes }).set(from, { action: id, notes });
  }
  return taken;
}

export function describeRevision({ id, decision }: Action): string {
  const { only = [], except = [], rebase } = decision ?? {};
  const flags = [...only.map((glob) => `--only ${glob}`), ...except.map((glob) => `--except ${glob}`)];
  return [id, ...flags, ...(rebase ? ['--rebase'] : [])].join(' ');
}
