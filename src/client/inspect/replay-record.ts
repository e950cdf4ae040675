// What `replay --agents` adds: a run's artifacts, journals and report, held against one another.

import pLimit from 'p-limit';
import { difference, replayAgent } from '../../agents/replay.ts';
import { type RunContext, runContextOf } from '../../agents/run-context.ts';
import { version } from '../../contracts/package.ts';
import type { RunState } from '../../contracts/protocol/run-state.ts';
import type { Checked, Mismatch } from '../../contracts/replay.ts';
import type { Report } from '../../contracts/report.ts';
import { recheck } from '../../findings/evidence.ts';
import { REPORT_SO_FAR, WITHHELD } from '../../record/open.ts';
import { RecordReader } from '../../record/record.ts';
import { compileReport } from '../../record/report.ts';
import { getArtifact, getJsonArtifact } from '../../store/artifacts.ts';
import { listArtifacts, reach, readFolder } from '../../store/references.ts';
import { readState, runKey } from '../../store/runs.ts';
import { DamagedError, getJson } from '../../store/store.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import type { OpenedRun } from './open.ts';

const PARALLEL_AGENTS = 16;

export async function replayRecord({ session, manifest }: OpenedRun, checked: Checked): Promise<Mismatch | undefined> {
  const { store } = session;
  const [state, records, artifacts] = await Promise.all([
    readState(store, manifest),
    readFolder(store, `runs/${manifest.run}`),
    listArtifacts(store),
  ]);
  for await (const _ of reach(store, records.values(), artifacts)) checked.artifacts++;

  const reader = new RecordReader(store, manifest);
  const { ledger } = await reader.read(state);
  return withSource(session, manifest, async (source) => {
    const context = runContextOf(manifest, session, source);
    const limit = pLimit(PARALLEL_AGENTS);
    const mismatches = await Promise.all(
      ledger.map(({ task }) => limit(orDamage, () => replayAgent(context, task, checked))),
    );
    return mismatches.find(Boolean) ?? checkReport(context, reader, state, checked);
  });
}

async function checkReport(context: RunContext, reader: RecordReader, state: RunState, checked: Checked) {
  const { kind, manifest, store, source } = context;
  const recorded = state.report
    ? await getJsonArtifact<Report>(store, state.report)
    : await getJson<Report>(store, runKey(state.run, REPORT_SO_FAR));
  const report = await compileReport(kind, reader, state);
  // A campaign's quotes and previews are checked in its runs.
  const own = manifest.members ? { findings: [], dropped: [], actions: [] } : report;
  for (const { id, evidence } of [...own.findings, ...own.dropped]) {
    for (const cited of evidence) {
      const problem = await recheck(source, cited);
      if (problem) return { where: id, problem: `Its evidence does not hold: ${problem}.` };
      checked.quotes++;
    }
  }
  // Damage shows when references are followed, but a missing artifact cannot be told there from any other hash.
  const withheld = await getJson<string[]>(store, runKey(state.run, WITHHELD));
  const needed = [...report.artifacts.map(({ ref }) => ref), ...own.actions.map(({ digest }) => digest)];
  for (const ref of needed) if (!withheld?.includes(ref)) await getArtifact(store, ref);
  checked.report = recorded !== undefined;
  const comparable = manifest.version === version ? (whole: Report) => whole : withoutWording;
  const problem = 'The journals do not add up to the report that was given.';
  const fault = recorded && difference(problem, comparable(recorded), comparable(report));
  return fault && { where: 'the report', ...fault };
}

/** Another version may word its own sentences otherwise. What they are about must still be the same. */
function withoutWording({ notices: _, gaps, coverage, ...facts }: Report): object {
  return { ...facts, gaps: gaps.length, coverage: coverage.files.map(({ path, status }) => `${path} ${status}`) };
}

export async function orDamage(check: () => Promise<Mismatch | undefined>): Promise<Mismatch | undefined> {
  return check().catch((error) => {
    if (error instanceof DamagedError) return { where: 'the record', problem: error.message };
    throw error;
  });
}
