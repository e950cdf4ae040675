import { isUtf8 } from 'node:buffer';
import { resolve } from 'node:path';
import { sum } from '../../contracts/collections.ts';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import type { Evidence } from '../../contracts/findings.ts';
import type { Manifest, RunPlaybook } from '../../contracts/manifest.ts';
import { memberName } from '../../contracts/protocol/run-state.ts';
import type { Exported } from '../../contracts/replay.ts';
import type { Report } from '../../contracts/report.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import { kindOf } from '../../kinds/kind.ts';
import { isReporting, resultsOf } from '../../record/ledger.ts';
import { REPORT_SO_FAR, WITHHELD } from '../../record/open.ts';
import { RecordReader, type RunRecord } from '../../record/record.ts';
import { compileReport } from '../../record/report.ts';
import { currentState } from '../../record/runs.ts';
import { artifactKey, sha256 } from '../../store/artifacts.ts';
import { packBundle } from '../../store/bundle.ts';
import { storeIdentity } from '../../store/identity.ts';
import { Journal } from '../../store/journal.ts';
import { membersOf } from '../../store/members.ts';
import { ReadOnlyStore } from '../../store/readonly.ts';
import { isJson, listArtifacts, reach, readFolder } from '../../store/references.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { readState, runKey } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { maskSecrets } from '../../workspace/secrets/masking.ts';
import { VIEWS, type Views, withSource } from '../../workspace/snapshot/bundled.ts';
import { readListing } from '../../workspace/snapshot/open.ts';
import { archiveHistories } from '../hosting/archive.ts';
import type { Session } from '../session.ts';
import { anonymous, readHistories } from './histories.ts';

type Values = Map<string, Buffer>;
type Contents = Omit<Exported, 'run' | 'file' | 'bytes'>;

/** Writes all that `replay`, `explain` and `calls` need, and nothing that is not masked. */
export async function exportRun(session: Session, manifest: Manifest, file: string): Promise<Exported> {
  const { run } = manifest;
  const values: Values = new Map();
  const parts: Contents[] = [];
  for (const member of await membersOf(session.store, manifest)) {
    const part = await gather(session, member, values);
    const at = (path: string) => `${memberName(run, member.run)}/${path}`;
    parts.push({ ...part, citedFiles: part.citedFiles.map(at), shownFiles: part.shownFiles.map(at) });
  }
  parts.push(await gather(session, manifest, values));
  const bundle = await packBundle({ run, values });
  await replaceFile(file, bundle, 0o600).catch(({ code }) => {
    throw new UsageError(`${file} cannot be written (${code}). Give --out a file in a folder that exists.`);
  });
  return {
    run,
    file: resolve(file),
    bytes: bundle.length,
    executions: sum(parts, ({ executions }) => executions),
    agents: sum(parts, ({ agents }) => agents),
    citedFiles: parts.flatMap(({ citedFiles }) => citedFiles),
    shownFiles: parts.flatMap(({ shownFiles }) => shownFiles),
    withheld: sum(parts, ({ withheld }) => withheld),
  };
}

/** Adds one run to `bundle`, which for a campaign holds its runs already. */
async function gather(session: Session, manifest: Manifest, bundle: Values): Promise<Contents> {
  const { run } = manifest;
  const { store } = session;
  await archiveIfBehind(session, manifest);
  // First and by itself: a run that is going on replaces its state while the rest is read.
  const state = await currentState(session, manifest);
  const values: Values = await readFolder(store, `runs/${run}`);
  for (const key of values.keys()) if (key.startsWith(runKey(run, 'state'))) values.delete(key);
  const add = (name: string, value: unknown) => values.set(runKey(run, name), Buffer.from(JSON.stringify(value)));
  const portable = await withoutSecrets(store, manifest, values);
  add('manifest.json', portable);
  add('state.json', state);
  values.delete(runKey(run, 'progress.json'));
  const withheld = await addArtifacts(store, values);

  // From here on only the copy is read, since the run may be going on.
  const copy = new ReadOnlyStore(store.location, new Map([...(manifest.members ? bundle : []), ...values]));
  const histories = await readHistories(copy, run);
  const reader = new RecordReader(copy, portable);
  const [record, report] = await Promise.all([
    reader.read(state),
    compileReport(kindOf(session, manifest), reader, state),
  ]);
  const views = await citedViews(session, manifest, manifest.members ? [] : evidenceOf(record, report));
  const shownFiles = await filesShown(copy, record);
  add(VIEWS, views);
  add(WITHHELD, withheld);
  if (!state.report) add(REPORT_SO_FAR, report);
  for (const [key, bytes] of values) if (key.startsWith(runKey(run, 'histories/'))) values.set(key, anonymous(bytes));
  for (const [key, bytes] of values) bundle.set(key, bytes);
  return {
    executions: histories.length,
    agents: record.ledger.filter(({ bill }) => bill).length,
    citedFiles: views.map(([path]) => path),
    shownFiles,
    withheld: withheld.length,
  };
}

/** A host that was killed archived nothing. The server is asked only then. */
async function archiveIfBehind(session: Session, manifest: Manifest): Promise<void> {
  const { status } = await readState(session.store, manifest);
  const archived = await session.store.list(runKey(manifest.run, 'histories'));
  if (archived.length > 0 && status !== 'running') return;
  await archiveHistories(session, manifest).catch((error) =>
    session.notify(`The latest history could not be fetched, so the bundle lacks it: ${messageOf(error)}`),
  );
}

/** Adds a listing without blob ids, against which a masked password could be guessed. */
async function withoutSecrets(store: Store, manifest: Manifest, values: Values): Promise<Manifest> {
  const files = await readListing(store, manifest.snapshot);
  const listing = Buffer.from(JSON.stringify(files.map((file) => ({ ...file, blob: null, text: undefined }))));
  values.set(artifactKey(sha256(listing)), listing);
  const snapshot = { ...manifest.snapshot, listing: sha256(listing), pack: [] };
  return { ...manifest, snapshot, request: { ...manifest.request, playbook: withoutEnv(manifest.request.playbook) } };
}

function withoutEnv(playbook: RunPlaybook): RunPlaybook {
  const { env, each } = playbook;
  return {
    ...playbook,
    env: env && Object.fromEntries(Object.keys(env).map((name) => [name, '(withheld)'])),
    each: each && withoutEnv(each),
  };
}

/** Returns those that it left out. Packs and the contents of changed files are binary, and hold source as it is. */
async function addArtifacts(store: Store, values: Values): Promise<Ref[]> {
  const [stored, { maskKey }] = await Promise.all([listArtifacts(store), storeIdentity(store)]);
  const isMasked = (bytes: Buffer) =>
    isUtf8(bytes) && (isJson(bytes) || maskSecrets(bytes.toString(), maskKey).secrets.length === 0);
  const withheld: Ref[] = [];
  for await (const [ref, bytes] of reach(store, [...values.values()], stored)) {
    if (isMasked(bytes)) values.set(artifactKey(ref), bytes);
    else withheld.push(ref);
  }
  return withheld;
}

function evidenceOf({ ledger }: RunRecord, { findings, dropped, survey }: Report): Evidence[] {
  const results = resultsOf(ledger);
  const lessons = results.filter(isReporting).flatMap((result) => result.lessons ?? []);
  return [...findings, ...dropped, ...results, ...lessons, ...(survey?.facts ?? [])].flatMap(
    ({ evidence }) => evidence,
  );
}

function citedViews(session: Session, manifest: Manifest, evidence: Evidence[]): Promise<Views> {
  return withSource(session, manifest, async (source) => {
    const views: Views = [];
    for (const path of [...new Set(evidence.map((cited) => cited.path))].sort()) {
      if (source.file(path)) views.push([path, (await source.read(path)).lines]);
    }
    return views;
  });
}

async function filesShown(store: Store, { manifest, ledger }: RunRecord): Promise<string[]> {
  const paths = new Set<string>();
  for (const { task } of ledger) {
    const { steps } = await Journal.open(store, manifest.run, task.agent);
    for (const { path } of steps.flatMap((step) => ('shown' in step && step.shown) || [])) paths.add(path);
  }
  return [...paths].sort();
}
