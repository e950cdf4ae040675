import { describeTask } from '../../agents/role.ts';
import type { AgentFilter, AgentLine, CodeExcerpt, Frame, Page, Phase, RunDetail } from '../../contracts/browsing.ts';
import type { Quoted } from '../../contracts/findings.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { mainModelsOf } from '../../contracts/manifest.ts';
import type { RunState } from '../../contracts/protocol/run-state.ts';
import type { Moment } from '../../contracts/replay.ts';
import type { Report } from '../../contracts/report.ts';
import type { RunSummary } from '../../contracts/summary.ts';
import type { Workings } from '../../contracts/workings.ts';
import { type Kind, kindOf } from '../../kinds/kind.ts';
import { RecordReader } from '../../record/record.ts';
import { currentState, reportOf } from '../../record/runs.ts';
import { summarize } from '../../record/summary.ts';
import { pageOf, searchFor } from '../../reports/browse.ts';
import { frameAt } from '../../reports/frame.ts';
import { runKey } from '../../store/runs.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import type { Session } from '../session.ts';
import { pendingOf } from './actions.ts';
import { type Planned, readAgent } from './agents.ts';
import { ledgerOf } from './calls.ts';
import type { OpenedRun } from './open.ts';
import { readPhases, withProgress } from './phases.ts';
import { VersionedCache } from './versioned-cache.ts';

const MAX_WORKING_SHOWN = 24;
const CONTEXT_LINES = 3;
const MAX_LINE_CHARS = 1000;

/** One run, for a front end that asks about it again and again. It reads only what a screen can show, where it can. */
export class Viewer implements OpenedRun {
  readonly reader: RecordReader;
  readonly kind: Kind;
  private readonly cachedReport = new VersionedCache<Report>();
  private readonly cachedPhases = new VersionedCache<Phase[]>();
  private readonly cachedWorkings = new VersionedCache<Workings | undefined>();
  private readonly cachedMoments = new VersionedCache<Moment[]>();

  constructor(
    readonly session: Session,
    readonly manifest: Manifest,
  ) {
    this.kind = kindOf(session, manifest);
    this.reader = new RecordReader(session.store, manifest);
  }

  /** That of a running run may be a little behind. */
  report(): Promise<Report> {
    return this.current(this.cachedReport, () => reportOf(this.session, this.manifest, this.reader));
  }

  async phases(): Promise<Phase[]> {
    const phases = await this.current(this.cachedPhases, async () => readPhases(this.reader, await this.state()));
    const summary = await this.summary();
    return withProgress(phases, summary, summary.progress);
  }

  /** Undefined unless the run changes code. */
  workings(): Promise<Workings | undefined> {
    const { workings } = this.kind;
    return this.current(this.cachedWorkings, async () =>
      workings?.(await this.reader.readWhatIsSound(await this.state())),
    );
  }

  async detail(): Promise<RunDetail> {
    const [summary, state] = await Promise.all([this.summary(), this.state()]);
    return {
      ...summary,
      words: this.kind.wording,
      models: mainModelsOf(this.manifest),
      budget: state.limits.budget,
      revision: state.revision,
      campaign: this.manifest.parent?.run,
      pausedBy: state.pause?.cause,
      working: await this.working(state, new Set(summary.progress?.active)),
      actions: state.actions.map((action) => ({ ...pendingOf(this.manifest, action), decision: action.decision })),
    };
  }

  /** Those that have begun, in plan order. While the run goes on, the latest unless an offset is given. */
  async agents(filter: AgentFilter): Promise<Page<AgentLine>> {
    const [{ progress }, state] = await Promise.all([this.summary(), this.state()]);
    const pool = filter.failed
      ? (await ledgerOf(this)).filter(({ result }) => result?.status === 'failed')
      : await this.begun(await this.reader.batchesOf(state));
    const matches = searchFor(filter.text);
    const found = pool.filter(
      ({ task, batch }) =>
        batch.phase === (filter.phase ?? batch.phase) && matches(`${task.agent} ${describeTask(this.kind, task)}`),
    );
    const latest = state.status === 'running' ? Math.max(0, found.length - filter.limit) : 0;
    const page = pageOf(found, { ...filter, offset: filter.offset ?? latest });
    const active = new Set(progress?.active);
    return { ...page, items: await Promise.all(page.items.map((planned) => readAgent(this, planned, active))) };
  }

  passages(cited: Quoted[]): Promise<CodeExcerpt[]> {
    return withSource(this.session, this.manifest, (source) =>
      Promise.all(
        cited.map(async (evidence) => {
          const view = await source.read(evidence.path).catch(() => undefined);
          return passageOf(evidence, view?.lines ?? []);
        }),
      ),
    );
  }

  async frame(at: number): Promise<Frame> {
    const { timeline } = await import('./replay.ts');
    const { revision, status } = await this.state();
    const read = () => timeline(this);
    const moments = await this.cachedMoments.exact(`${revision}`, read);
    // A history is archived a moment after the state that it ends with.
    const isBehind = status !== 'running' && frameAt(moments, Infinity).status !== status;
    const known = isBehind ? await this.cachedMoments.recent(`${revision}`, read) : moments;
    const frame = frameAt(known, at);
    // Rules' matches are in no agent's result, and a run of rules alone has no others.
    const hasScanned = known.slice(0, frame.at + 1).some(({ kind }) => kind === 'step');
    return !this.manifest.models && hasScanned ? { ...frame, findings: (await this.report()).findings.length } : frame;
  }

  summary(): Promise<RunSummary> {
    return summarize(this.session, this.manifest, this.reader, () => this.report());
  }

  state(): Promise<RunState> {
    return currentState(this.session, this.manifest);
  }

  /** Exact for a run that is at rest. */
  private async current<T>(cache: VersionedCache<T>, make: () => Promise<T>): Promise<T> {
    const { revision, status, epoch } = await this.state();
    return status === 'running' ? cache.recent(`${status} ${epoch}`, make) : cache.exact(`${status} ${revision}`, make);
  }

  private async working(state: RunState, active: ReadonlySet<string>): Promise<AgentLine[]> {
    if (active.size === 0) return [];
    const begun = await this.begun(state.batches.filter(({ epoch }) => epoch === state.epoch));
    const likely = begun.filter(({ task }) => active.has(describeTask(this.kind, task))).slice(-MAX_WORKING_SHOWN);
    const agents = await Promise.all(likely.map((planned) => readAgent(this, planned, active)));
    return agents.filter(({ state }) => state === 'working');
  }

  /** Reads no journal, unlike the ledger. */
  private async begun(batches: RunState['batches']): Promise<Planned[]> {
    const journals = new Set(await this.session.store.list(runKey(this.manifest.run, 'journals')));
    const planned = new Map<string, Planned>();
    for (const batch of batches) {
      for (const task of await this.reader.tasks(batch.tasks)) {
        if (journals.has(task.agent)) planned.set(task.agent, { task, batch });
      }
    }
    return [...planned.values()];
  }
}

/** The quote stands alone where the file is not at hand, or its lines would bury it. */
function passageOf(evidence: Quoted, file: readonly string[]): CodeExcerpt {
  const { startLine, endLine, quote } = evidence;
  const firstLine = Math.max(1, startLine - CONTEXT_LINES);
  const lines = file.slice(firstLine - 1, endLine + CONTEXT_LINES);
  if (lines.length > 0 && lines.every((line) => line.length <= MAX_LINE_CHARS)) return { evidence, firstLine, lines };
  return { evidence, firstLine: startLine, lines: quote.split('\n') };
}
