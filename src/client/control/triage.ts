// What a project's file of dismissals says today of one run's findings. The run's report never changes.

import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { DismissalState } from '../../contracts/browsing.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Finding } from '../../contracts/findings.ts';
import type { Dismissal } from '../../contracts/memory.ts';
import { changedFileOf, dismissalFinder, hasExpired } from '../../findings/dismissals.ts';
import { clonesFolder } from '../../workspace/git/clones.ts';
import { isWithin } from '../../workspace/paths.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import type { Source } from '../../workspace/source.ts';
import type { OpenedRun } from '../inspect/open.ts';
import { MEMORY_FILE, readMemoryFile, removeDismissals } from './memory-file.ts';
import { launchedWith, today } from './remember.ts';

/** The file that the run was given, or else the one in its folder. A bundle has none, nor has a clone of Muster's. */
export function dismissalsFileOf({ session, manifest }: OpenedRun): string | undefined {
  const { path } = manifest.request;
  const isOwn = manifest.snapshot.pack.length > 0 && !isWithin(path, clonesFolder(session.home));
  return launchedWith(manifest) ?? (isOwn ? dismissalsFileIn(path) : undefined);
}

/** Where a project keeps its dismissals. For an audit of one file, that is beside it. */
export function dismissalsFileIn(path: string): string {
  const isFile = statSync(path, { throwIfNoEntry: false })?.isFile();
  return resolve(isFile ? dirname(path) : path, MEMORY_FILE);
}

/** By the finding's id. Throws a UsageError if the file cannot be read. */
export async function dismissalStates(opened: OpenedRun, findings: Finding[]): Promise<Map<string, DismissalState>> {
  const entriesOf = await finderFor(opened);
  const states = new Map<string, DismissalState>();
  const named = findings.filter((finding) => entriesOf(finding).length > 0);
  if (named.length === 0) return states;
  await withSource(opened.session, opened.manifest, async (source) => {
    for (const finding of named) {
      for (const entry of entriesOf(finding)) {
        const lapsed = await whyLapsed(entry, source);
        if (!lapsed || !states.has(finding.id)) states.set(finding.id, { entry, lapsed });
      }
    }
  });
  return states;
}

export async function undoDismissal(opened: OpenedRun, finding: Finding): Promise<void> {
  const file = dismissalsFileOf(opened);
  const entriesOf = await finderFor(opened);
  const ids = entriesOf(finding).map(({ id }) => id);
  if (!file || ids.length === 0) throw new UsageError(`${finding.id} is not dismissed, so there is nothing to undo.`);
  await removeDismissals(opened.session.home, file, ids);
}

async function finderFor(opened: OpenedRun) {
  const file = dismissalsFileOf(opened);
  return dismissalFinder(file ? (await readMemoryFile(file)).dismissals : []);
}

async function whyLapsed(entry: Dismissal, source: Source): Promise<string | undefined> {
  if (hasExpired(entry, today())) return `it held until ${entry.until}`;
  const path = await changedFileOf(entry, source);
  return path && `the code that it cites in ${path} has changed`;
}
