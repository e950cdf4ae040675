import type { Changes } from '../../contracts/changes.ts';
import { compareText } from '../../contracts/collections.ts';
import type { Delta, Slot } from '../../contracts/migration.ts';
import { changeAt, inPathOrder } from './content.ts';

export function deltaOf(before: Changes, after: Changes): Delta {
  const paths = Object.keys({ ...before, ...after }).sort(compareText);
  const edits = paths.map((path) => [path, { was: slotOf(before, path), is: slotOf(after, path) }] as const);
  return Object.fromEntries(edits.filter(([, { was, is }]) => !isSame(was, is)));
}

export function applyDelta(changes: Changes, ...deltas: Delta[]): Changes {
  const merged = new Map(Object.entries(changes));
  for (const [path, { is }] of deltas.flatMap((delta) => Object.entries(delta))) {
    if (is === 'original') merged.delete(path);
    else merged.set(path, is);
  }
  return inPathOrder(merged);
}

export function filterDelta(delta: Delta, keep: (path: string) => boolean): Delta {
  return Object.fromEntries(Object.entries(delta).filter(([path]) => keep(path)));
}

export function isSame(a: Slot | undefined, b: Slot | undefined): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b;
  return a.ref === b.ref && a.mode === b.mode;
}

export function slotOf(changes: Changes, path: string): Slot {
  const content = changeAt(changes, path);
  return content === undefined ? 'original' : content;
}
