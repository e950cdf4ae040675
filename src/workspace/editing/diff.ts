// Differences as people and models read them: with secrets masked.

import { setImmediate } from 'node:timers/promises';
import { structuredPatch } from 'diff';
import type { FileDiff } from '../../contracts/changes.ts';
import { compareText } from '../../contracts/collections.ts';
import { isSameContent } from './content.ts';
import type { Draft } from './draft.ts';

/** A bound on work rather than on time, so that the same change always gives the same diff. */
const MAX_LINE_EDITS = 3000;

/** Empty if nothing differs. */
export async function diffText(before: Draft, after: Draft): Promise<string> {
  const diffs = await maskedDiff(before, after);
  return diffs.map(({ path, from = path, hunks }) => `--- a/${from}\n+++ b/${path}\n${hunks}`).join('');
}

/** In path order. */
export async function maskedDiff(before: Draft, after: Draft): Promise<FileDiff[]> {
  const paths = Object.keys({ ...before.changes, ...after.changes })
    .filter((path) => !isSameContent(before.file(path), after.file(path)))
    .sort(compareText);
  const gone = new Map(paths.filter((path) => !after.file(path)).map((path) => [before.originOf(path), path]));
  const sources = new Map<string, string>();
  for (const path of paths.filter((each) => !before.file(each))) {
    const source = gone.get(after.originOf(path));
    if (source !== undefined && gone.delete(after.originOf(path))) sources.set(path, source);
  }
  const moved = new Set(sources.values());
  const diffs: FileDiff[] = [];
  for (const path of paths.filter((each) => !moved.has(each))) {
    diffs.push(await diffOf(before, after, path, sources.get(path)));
    await setImmediate();
  }
  return diffs;
}

async function diffOf(before: Draft, after: Draft, path: string, from: string | undefined): Promise<FileDiff> {
  const [old, now] = [before.file(from ?? path), after.file(path)];
  const status = from !== undefined ? 'renamed' : !old ? 'added' : now ? 'modified' : 'deleted';
  const facts = { path, ...(from !== undefined && { from }), status, linesBefore: old?.lines ?? 0 } as const;
  const unreadable = now?.unreadable ?? old?.unreadable;
  if (unreadable) return { ...facts, added: 0, removed: 0, hunks: `Not shown: ${unreadable}.\n` };
  const lines = hunkLines(old ? (await before.read(old.path)).lines : [], now ? (await after.read(path)).lines : []);
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  if (old && now && old.blob !== now.blob && lines.length === 0) lines.push('Only line ends or the encoding changed.');
  if (old && now && old.mode !== now.mode) lines.unshift(`Mode ${old.mode} became ${now.mode}.`);
  return { ...facts, added: count('+'), removed: count('-'), hunks: lines.map((line) => `${line}\n`).join('') };
}

function hunkLines(before: readonly string[], after: readonly string[]): string[] {
  const textOf = (lines: readonly string[]) => lines.map((line) => `${line}\n`).join('');
  const options = { context: 3, maxEditLength: MAX_LINE_EDITS };
  const hunks = structuredPatch('', '', textOf(before), textOf(after), '', '', options)?.hunks ?? [
    {
      oldStart: 1,
      oldLines: before.length,
      newStart: 1,
      newLines: after.length,
      lines: [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)],
    },
  ];
  const range = (start: number, length: number) => `${length === 0 ? start - 1 : start},${length}`;
  return hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
    ...lines,
  ]);
}
