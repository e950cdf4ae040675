import { counted } from '../../contracts/collections.ts';
import type { Finding } from '../../contracts/findings.ts';
import { checksOf, type Manifest } from '../../contracts/manifest.ts';
import type { Dismissal, Memory, MemoryFile } from '../../contracts/memory.ts';
import { CarryOver } from '../../findings/carry-over.ts';
import { changedFileOf, dismissalFinder, hasExpired } from '../../findings/dismissals.ts';
import type { Judged } from '../../record/judge.ts';
import type { Snapshot, Source } from '../../workspace/source.ts';

const MAX_IDS_NAMED = 10;

/** Keeps the entries whose cited code all still stands in this source, and whose day has not come. */
export async function stillValid(
  { dismissals: all, lessons }: MemoryFile,
  source: Source,
  today: string,
): Promise<Memory> {
  const expired = all.filter((entry) => hasExpired(entry, today));
  const dismissals = all.filter((entry) => !expired.includes(entry));
  const lapsed = new Set<Pick<Dismissal, 'id'>>();
  for (const entry of [...dismissals, ...lessons]) if (await changedFileOf(entry, source)) lapsed.add(entry);
  return {
    dismissals: dismissals.filter((entry) => !lapsed.has(entry)),
    lessons: lessons.filter((entry) => !lapsed.has(entry)),
    lapsed: [...lapsed].map(({ id }) => id),
    ...(expired.length > 0 && { expired: expired.map(({ id }) => id) }),
  };
}

/** Drops what a person has dismissed, and what `--since` puts out of scope. */
export function setAside({ memory, request: { since } }: Manifest, judged: Judged): Judged {
  const dismissalsOf = dismissalFinder(memory?.dismissals ?? []);
  const changed = new Set(since?.paths);
  const findings: Finding[] = [];
  const dropped = [...judged.dropped];
  for (const finding of judged.findings) {
    const [dismissal] = dismissalsOf(finding);
    if (dismissal) dropped.push({ ...finding, by: 'person', reason: describeDismissal(dismissal) });
    else if (since && ![...finding.evidence, ...(finding.sites ?? [])].some(({ path }) => changed.has(path))) {
      dropped.push({ ...finding, by: 'scope', reason: `none of its evidence has changed since ${since.ref}` });
    } else findings.push(finding);
  }
  return { findings, dropped };
}

function describeDismissal({ reason, acceptedRisk, until, by, on }: Dismissal): string {
  const notes = [by, on, until && `until ${until}`].filter(Boolean).join(', ');
  return `${acceptedRisk ? 'Accepted risk: ' : ''}${reason} (${notes})`;
}

export function lapseNotices({ memory }: Manifest): string[] {
  const say = (all: string[] = [], cause: string) => {
    const ids = all.slice(0, MAX_IDS_NAMED).join(', ') + (all.length > MAX_IDS_NAMED ? ', …' : '');
    return all.length > 0
      ? [`${counted(all.length, 'entry', 'entries')} of --dismissals lapsed, as ${cause}: ${ids}.`]
      : [];
  };
  return [...say(memory?.lapsed, 'the cited code changed'), ...say(memory?.expired, 'the date under `until` has come')];
}

/** The entries as they apply to this snapshot and this playbook's checks. */
export async function carriedOver(file: MemoryFile, snapshot: Snapshot, manifest: Manifest): Promise<MemoryFile> {
  const carryOver = new CarryOver(snapshot);
  const checks = checksOf(manifest).map(({ id }) => id);
  return {
    dismissals: await Promise.all(file.dismissals.map((entry) => carryOver.entry(entry, checks))),
    lessons: await Promise.all(file.lessons.map((entry) => carryOver.entry(entry, []))),
  };
}
