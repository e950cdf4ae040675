import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isSeq, parseDocument } from 'yaml';
import { uniqueBy } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Evidence } from '../../contracts/findings.ts';
import { type AcceptedLesson, Day, type Dismissal, type Lesson, MemoryFile } from '../../contracts/memory.ts';
import { codeOf, timesIn } from '../../findings/cited-code.ts';
import { pick } from '../../findings/identity.ts';
import { otherSites } from '../../findings/spans.ts';
import { plainYaml, readYamlFile } from '../../plan/yaml-file.ts';
import { reportOf } from '../../record/runs.ts';
import { tryLock } from '../../store/lock.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import type { Source } from '../../workspace/source.ts';
import { decodeText } from '../../workspace/text.ts';
import { type OpenedRun, ownerOf } from '../inspect/open.ts';
import { accountName } from './account.ts';

export interface SignOptions {
  /** By default the file that the run was launched with, or else muster-dismissals.yaml in the current folder. */
  dismissals?: string;
  /** A label, not proof. By default the user's name. */
  by?: string;
}

export interface DismissOptions extends SignOptions {
  /** The flaw is real, and is lived with. */
  acceptRisk?: boolean;
  /** The day on which the entry lapses, as YYYY-MM-DD. */
  until?: string;
}

export interface Remembered<Entry> {
  file: string;
  entry: Entry;
}

const DEFAULT_FILE = 'muster-dismissals.yaml';
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_REASON_CHARS = 4000;
const today = () => new Date().toISOString().slice(0, 10);
const HEADER =
  '# Pass this file to `muster audit --dismissals`. An entry lapses when the code that it cites changes.\n';

/** Records that a person has judged a finding not worth reporting. The run's own report stays as it is. */
export async function dismiss(
  given: OpenedRun,
  name: string,
  reason: string,
  { acceptRisk, until, ...signing }: DismissOptions = {},
): Promise<Remembered<Dismissal>> {
  if (until !== undefined && !(Day.safeParse(until).success && until > today()))
    throw new UsageError(`--until needs a day after today, written as YYYY-MM-DD. Today is ${today()}.`);
  if (reason.trim() === '' || reason.length > MAX_REASON_CHARS) {
    throw new UsageError('Give --reason a sentence, of up to 4,000 characters, that says why this is no flaw.');
  }
  const [opened, id] = await ownerOf(given, name);
  const { run, findings, dropped } = await reportOf(opened.session, opened.manifest);
  const finding = pick([...findings, ...dropped.filter(({ by }) => by !== 'evidence')], id, 'finding', run);
  const basis = await signed(opened, [...finding.evidence, ...otherSites(finding)], signing);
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
  return { file: await remember(opened, signing, 'dismissals', entry), entry };
}

export async function listLessons({ session, manifest }: OpenedRun): Promise<Lesson[]> {
  return (await reportOf(session, manifest)).lessons ?? [];
}

/** The only way in which an agent's words reach the prompts of a later run. */
export async function acceptLesson(
  opened: OpenedRun,
  id: string,
  signing: SignOptions = {},
): Promise<Remembered<AcceptedLesson>> {
  const suggested = pick(await listLessons(opened), id, 'lesson', opened.manifest.run);
  const entry = { id: suggested.id, lesson: suggested.lesson, ...(await signed(opened, suggested.evidence, signing)) };
  return { file: await remember(opened, signing, 'lessons', entry), entry };
}

async function signed(
  { session, manifest }: OpenedRun,
  evidence: Evidence[],
  { by = accountName() }: SignOptions,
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

/** What the file to which `dismiss` would add holds already. */
export async function listDismissals(opened: OpenedRun): Promise<Remembered<Dismissal>[]> {
  const file = fileFor(opened, {});
  if (!existsSync(file)) return [];
  return (await readYamlFile(file, MemoryFile, 'dismissals file')).dismissals.map((entry) => ({ file, entry }));
}

function fileFor({ manifest }: OpenedRun, signing: SignOptions): string {
  // A bundle must not choose where this machine writes.
  const launchedWith = manifest.snapshot.pack.length > 0 ? manifest.request.dismissals : undefined;
  return resolve(signing.dismissals ?? launchedWith ?? DEFAULT_FILE);
}

async function remember(opened: OpenedRun, signing: SignOptions, list: keyof MemoryFile, entry: { id: string }) {
  const named = fileFor(opened, signing);
  const file = await realpath(named).catch(() => named);
  for (; ; await sleep(50)) {
    const lock = await tryLock(join(opened.session.home, 'dismissals.lock'));
    if (!lock) continue;
    await addEntry(file, list, entry).finally(() => lock.release());
    return file;
  }
}

/** Edits the document rather than its value, so that comments stay. An entry of the same id is replaced. */
async function addEntry(file: string, list: keyof MemoryFile, entry: { id: string }): Promise<void> {
  const exists = existsSync(file);
  const known = exists ? (await readYamlFile(file, MemoryFile, 'dismissals file'))[list] : [];
  const text = exists ? (decodeText(await readFile(file))?.text ?? '') : HEADER;
  const document = parseDocument(plainYaml(text));
  const index = known.findIndex(({ id }) => id === entry.id);
  const entries = [...known.filter(({ id }) => id !== entry.id), entry];
  if (known.length === 0 || !isSeq(document.get(list))) document.set(list, document.createNode(entries));
  else document.setIn([list, index < 0 ? known.length : index], document.createNode(entry));

  const edited = document.toString({ lineWidth: 0 }).replaceAll('\n', text.includes('\r\n') ? '\r\n' : '\n');
  if (Buffer.byteLength(edited) > MAX_FILE_BYTES || !MemoryFile.shape[list].safeParse(entries).success) {
    throw new UsageError(`${file} cannot take this entry: it would pass a limit. Remove the entries that have lapsed.`);
  }
  await replaceFile(file, edited).catch(({ code }) => {
    throw new UsageError(`${file} cannot be written (${code}). Give --dismissals a file in a folder that exists.`);
  });
}
