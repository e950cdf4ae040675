// What a project's file of dismissals says today of one run's findings. The run's report never changes.

import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { DismissalState } from '../contracts/browsing.ts';
import type { Finding } from '../contracts/findings.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { type Dismissal, MemoryFile } from '../contracts/memory.ts';
import { changedFileOf, dismissalFinder, hasExpired } from '../findings/dismissals.ts';
import type { RunStorage } from '../kinds/kind.ts';
import { readYamlFile } from '../plan/yaml-file.ts';
import { clonesFolder } from '../workspace/git/clones.ts';
import { isWithin } from '../workspace/paths.ts';
import { withSource } from '../workspace/snapshot/bundled.ts';
import type { Source } from '../workspace/source.ts';

export const MEMORY_FILE = 'muster-dismissals.yaml';

export const today = () => new Date().toISOString().slice(0, 10);

/** A file that does not exist is empty. */
export async function readMemoryFile(file: string): Promise<MemoryFile> {
  return existsSync(file) ? readYamlFile(file, MemoryFile, 'dismissals file') : { dismissals: [], lessons: [] };
}

/** A bundle has none: it must not choose where this machine writes. */
export function launchedWith({ snapshot, request }: Manifest): string | undefined {
  return snapshot.pack.length > 0 ? request.dismissals : undefined;
}

/** The file that the run was given, or else the one in its folder. A bundle has none, nor has a clone of Muster's. */
export function dismissalsFileOf({ home }: RunStorage, manifest: Manifest): string | undefined {
  const { path } = manifest.request;
  const isOwn = manifest.snapshot.pack.length > 0 && !isWithin(path, clonesFolder(home));
  return launchedWith(manifest) ?? (isOwn ? dismissalsFileIn(path) : undefined);
}

/** Where a project keeps its dismissals. For an audit of one file, that is beside it. */
export function dismissalsFileIn(path: string): string {
  const isFile = statSync(path, { throwIfNoEntry: false })?.isFile();
  return resolve(isFile ? dirname(path) : path, MEMORY_FILE);
}

/** Gives the entries of the run's file that are about a finding. Throws a UsageError if the file cannot be read. */
export async function dismissalFinderFor(storage: RunStorage, manifest: Manifest) {
  const file = dismissalsFileOf(storage, manifest);
  return dismissalFinder(file ? (await readMemoryFile(file)).dismissals : []);
}

/** By the finding's id. */
export async function dismissalStates(
  storage: RunStorage,
  manifest: Manifest,
  findings: Finding[],
): Promise<Map<string, DismissalState>> {
  const entriesOf = await dismissalFinderFor(storage, manifest);
  const states = new Map<string, DismissalState>();
  const named = findings.filter((finding) => entriesOf(finding).length > 0);
  if (named.length === 0) return states;
  await withSource(storage, manifest, async (source) => {
    for (const finding of named) {
      for (const entry of entriesOf(finding)) {
        const lapsed = await whyLapsed(entry, source);
        if (!lapsed || !states.has(finding.id)) states.set(finding.id, { entry, lapsed });
      }
    }
  });
  return states;
}

async function whyLapsed(entry: Dismissal, source: Source): Promise<string | undefined> {
  if (hasExpired(entry, today())) return `it held until ${entry.until}`;
  const path = await changedFileOf(entry, source);
  return path && `the code that it cites in ${path} has changed`;
}
