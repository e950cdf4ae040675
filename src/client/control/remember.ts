import { resolve } from 'node:path';
import { uniqueBy } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Evidence, Finding } from '../../contracts/findings.ts';
import { type AcceptedLesson, Day, type Dismissal, type Lesson } from '../../contracts/memory.ts';
import { codeOf, timesIn } from '../../findings/cited-code.ts';
import { pick } from '../../findings/identity.ts';
import { otherSites } from '../../findings/spans.ts';
import { dismissalFinderIn, dismissalsFileOf, today, usualDismissalsFile } from '../../record/dismissed.ts';
import { reportOf } from '../../record/runs.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import type { Source } from '../../workspace/source.ts';
import { type OpenedRun, ownerOf } from '../inspect/open.ts';
import { accountName } from './account.ts';
import { addEntry, removeDismissals } from './memory-file.ts';

export interface RememberOptions {
  /** By default the file that the run was launched with, or else muster-dismissals.yaml in the current folder. */
  dismissals?: string;
  /** A label, not proof. By default the user's name. */
  by?: string;
}

export interface DismissOptions extends RememberOptions {
  /** The flaw is real, and is lived with. */
  acceptRisk?: boolean;
  /** The day on which the entry lapses, as YYYY-MM-DD. */
  until?: string;
}

interface Remembered<Entry> {
  file: string;
  entry: Entry;
}

const MAX_REASON_CHARS = 4000;

/** Records that a person has judged a finding not worth reporting. The run's own report stays as it is. */
export async function dismiss(
  given: OpenedRun,
  name: string,
  reason: string,
  { acceptRisk, until, ...options }: DismissOptions = {},
): Promise<Remembered<Dismissal>> {
  if (until !== undefined && !(Day.safeParse(until).success && until > today()))
    throw new UsageError(`--until needs a day after today, written as YYYY-MM-DD. Today is ${today()}.`);
  if (reason.trim() === '' || reason.length > MAX_REASON_CHARS) {
    throw new UsageError('Give --reason a sentence, of up to 4,000 characters, that says why this is no flaw.');
  }
  const [opened, id] = await ownerOf(given, name);
  const { run, findings, dropped } = await reportOf(opened.session, opened.manifest);
  const finding = pick([...findings, ...dropped.filter(({ by }) => by !== 'evidence')], id, 'finding', run);
  const basis = await basisOf(opened, [...finding.evidence, ...otherSites(finding)], options);
  const { mergedIds, title, cwe, severity } = finding;
  const entry = {
    id: finding.id,
    ...(mergedIds && { mergedIds }),
    title,
    ...(cwe && { cwe, severity }),
    reason: reason.trim(),
    ...(acceptRisk && { acceptedRisk: true }),
    ...(until && { until }),
    ...basis,
  };
  return { file: await addEntry(opened.session.home, fileFor(opened, options), 'dismissals', entry), entry };
}

export async function listLessons({ session, manifest }: OpenedRun): Promise<Lesson[]> {
  return (await reportOf(session, manifest)).lessons ?? [];
}

/** The only way in which an agent's words reach the prompts of a later run. */
export async function acceptLesson(
  opened: OpenedRun,
  id: string,
  options: RememberOptions = {},
): Promise<Remembered<AcceptedLesson>> {
  const suggested = pick(await listLessons(opened), id, 'lesson', opened.manifest.run);
  const entry = { id: suggested.id, lesson: suggested.lesson, ...(await basisOf(opened, suggested.evidence, options)) };
  return { file: await addEntry(opened.session.home, fileFor(opened, options), 'lessons', entry), entry };
}

async function basisOf(
  { session, manifest }: OpenedRun,
  evidence: Evidence[],
  { by = accountName() }: RememberOptions,
): Promise<Pick<Dismissal, 'by' | 'on' | 'cited'>> {
  const cite = async (source: Source, each: Evidence) => {
    const times = await timesIn(source, each.path, codeOf(each));
    return { path: each.path, code: codeOf(each).trim(), ...(times > 1 && { times }) };
  };
  const cited = await withSource(session, manifest, (source) =>
    Promise.all(evidence.map((each) => cite(source, each))),
  );
  return { by, on: today(), cited: uniqueBy(cited, (each) => JSON.stringify(each)) };
}

export async function undoDismissal({ session, manifest }: OpenedRun, finding: Finding): Promise<void> {
  const file = dismissalsFileOf(session, manifest);
  const entriesOf = await dismissalFinderIn(file);
  const ids = entriesOf(finding).map(({ id }) => id);
  if (!file || ids.length === 0) throw new UsageError(`${finding.id} is not dismissed, so there is nothing to undo.`);
  await removeDismissals(session.home, file, ids);
}

function fileFor({ manifest }: OpenedRun, options: RememberOptions): string {
  return resolve(options.dismissals ?? usualDismissalsFile(manifest));
}
