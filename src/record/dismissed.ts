// What a project's file of dismissals says today of one run's findings. The run's report never changes.

import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { DismissalState } from '../contracts/browsing.ts';
import type { Finding } from '../contracts/findings.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { type Dismissal, MemoryFile } from '../contracts/memory.ts';
import { changedFileOf, dismissalFinder, hasExpired } from '../findings/dismissals.ts';
import { readYamlFile } from '../plan/yaml-file.ts';
import { clonesFolder } from '../workspace/git/clones.ts';
import { isWithin } from '../workspace/paths.ts';
import { withSource } from '../workspace/snapshot/bundled.ts';
import type { Storage } from '../workspace/snapshot/cache.ts';
import type { Source } from '../workspace/source.ts';

const MEMORY_FILE = 'muster-dismissals.yaml';

export const today = () => new Date().toISOString().slice(0, 10);

/** A file that does not exist is empty. */
export async function readMemoryFile(file: string): Promise<MemoryFile> {
  return existsSync(file) ? readYamlFile(file, MemoryFile, 'dismissals file') : { dismissals: [], lessons: [] };
}

/** A bundle has none: it must not choose where this machine writes. */
function launchedWith({ snapshot, request }: Manifest): string | undefined {
  return snapshot.pack.length > 0 ? request.dismissals : undefined;
}

/** The file that the run was given, or else the one in its folder. A bundle has none, nor has a clone of Muster's. */
export function dismissalsFileOf({ home }: Storage, manifest: Manifest): string | undefined {
  const { path } = manifest.request;
  const isOwn = manifest.snapshot.pack.length > 0 && !isWithin(path, clonesFolder(home));
  return launchedWith(manifest) ?? (isOwn ? dismissalsFileIn(path) : undefined);
}

/** The file to which a command adds, unless it is told another. */
export function usualDismissalsFile(manifest: Manifest): string {
  return resolve(launchedWith(manifest) ?? MEMORY_FILE);
}

/** Where a project keeps its dismissals. For an audit of one file, that is beside it. */
export function dismissalsFileIn(path: string): string {
  const isFile = statSync(path, { throwIfNoEntry: false })?.isFile();
  return resolve(isFile ? dirname(path) : path, MEMORY_FILE);
}

/** Gives the file's entries that are about a finding. Throws a UsageError if it cannot be read. */
export async function dismissalFinderIn(file: string | undefined) {
  return dismissalFinder(file ? (await readMemoryFile(file)).dismissals : []);
}

/** By the finding's id. */
export async function dismissalStates(
  storage: Storage,
  manifest: Manifest,
  findings: Finding[],
  file = dismissalsFileOf(storage, manifest),
): Promise<Map<string, DismissalState>> {
  const entriesOf = await dismissalFinderIn(file);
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
