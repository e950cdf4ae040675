// muster-agents: launch, watch, decide and replay from a program.

import { cancel, pause, recordLaunch, resume, start } from '../client/control/control.ts';
import { type Choice, decide, requireAccepted } from '../client/control/decide.ts';
import { decideListed, type ListedChoice } from '../client/control/decide-listed.ts';
import type { PendingCommand } from '../client/control/execution.ts';
import { type DismissOptions, dismiss } from '../client/control/remember.ts';
import { undo } from '../client/control/undo.ts';
import { watch } from '../client/control/watch.ts';
import { detach } from '../client/hosting/detach.ts';
import { driveRun, type Watching } from '../client/hosting/drive.ts';
import { savedPlan, viewAction } from '../client/inspect/actions.ts';
import { listActions } from '../client/inspect/listing.ts';
import { replay } from '../client/inspect/replay.ts';
import { Session, type SessionOptions } from '../client/session.ts';
import type { ActionView, ListedAction, ListedOutcome, PendingAction } from '../contracts/actions.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Replay } from '../contracts/replay.ts';
import type { Report } from '../contracts/report.ts';
import type { RunSummary } from '../contracts/summary.ts';
import type { AuditOptions } from '../kinds/audit/launch.ts';
import type { CampaignOptions } from '../kinds/campaign/launch.ts';
import type { WorkflowOptions } from '../kinds/custom/launch.ts';
import { kinds } from '../kinds/index.ts';
import type { KindLaunch } from '../kinds/kind.ts';
import type { MigrationOptions } from '../kinds/migration/request.ts';
import type { AskOptions } from '../kinds/question/launch.ts';
import { prepareLaunch } from '../launch/launch.ts';
import { checkOptions, type LaunchOptions, limitOptions } from '../launch/options.ts';
import { findRun, reportOf } from '../record/runs.ts';
import { listRuns, summarize } from '../record/summary.ts';
import { filterReport, type ReportFilter } from '../reports/filter.ts';
import { dismissOptions, filterOptions, followingOptions, listedOptions } from './options.ts';
import { Schedules } from './schedules.ts';

export type { ScheduleOptions } from '../client/schedules/add.ts';
export { UsageError } from '../contracts/errors.ts';
export type { Finding } from '../contracts/findings.ts';
export type { Progress } from '../contracts/protocol/messages.ts';
export type { ScheduleSummary } from '../contracts/schedule.ts';
export type {
  ActionView,
  AskOptions,
  AuditOptions,
  CampaignOptions,
  Choice,
  DismissOptions,
  ListedAction,
  ListedChoice,
  ListedOutcome,
  MigrationOptions,
  PendingAction,
  Replay,
  Report,
  ReportFilter,
  RunSummary,
  SessionOptions,
  Watching,
  WorkflowOptions,
};

/** How a method that sets a run in motion waits for it. With `detach` it returns at once, and a process of its own hosts the run. */
export interface Following extends Watching {
  detach?: boolean;
}

/**
 * Each method does what the command of its name does. One that sets a run in motion hosts it in this process, and returns
 * its report once it has ended, paused or come to wait for a decision. `run` is an id, the start of one, or "last".
 */
export class Muster {
  readonly schedules: Schedules;
  readonly #session: Session;

  private constructor(session: Session) {
    this.#session = session;
    this.schedules = new Schedules(session);
  }

  static async open(options?: SessionOptions): Promise<Muster> {
    return new Muster(await Session.open(options));
  }

  audit(options: AuditOptions & Following = {}): Promise<Report> {
    return this.#launch('audit()', kinds.audit.launch, options);
  }

  migrate(options: MigrationOptions & Following): Promise<Report> {
    return this.#launch('migrate()', kinds.migration.launch, options);
  }

  campaign(options: CampaignOptions & Following): Promise<Report> {
    return this.#launch('campaign()', kinds.campaign.launch, options);
  }

  ask(options: AskOptions & Following): Promise<Report> {
    return this.#launch('ask()', kinds.question.launch, options);
  }

  run(options: WorkflowOptions & Following): Promise<Report> {
    return this.#launch('run()', kinds.workflow.launch, options);
  }

  async resume(
    run: string,
    options: Pick<LaunchOptions, 'budgetTokens' | 'budgetUsd' | 'concurrency'> & Following = {},
  ): Promise<Report> {
    checkOptions('resume()', { ...followingOptions, ...limitOptions }, options);
    const manifest = await this.#find(run);

    return this.#follow(manifest, await resume(this.#session, manifest, options), options);
  }

  /** Throws a `UsageError` if the decision is refused. */
  async decide(run: string, choice: Choice & Following): Promise<Report> {
    const manifest = await this.#find(run);
    const pending = await decide(this.#session, manifest, choice);
    const report = await this.#follow(manifest, pending, choice);
    await requireAccepted(this.#session, manifest, choice, pending);
    return report;
  }

  /** Decides what `approvals` listed under this token. A refusal is that action's `result`, and stops no other. */
  async decideListed(token: string, choice: ListedChoice & Watching): Promise<ListedOutcome[]> {
    checkOptions('decideListed()', listedOptions, choice);
    return decideListed(this.#session, token, choice, choice);
  }

  watch(run: string, watching: Watching = {}): Promise<Report> {
    return this.#after(run, (manifest) => watch(this.#session, manifest, watching));
  }

  pause(run: string): Promise<Report> {
    return this.#after(run, (manifest) => pause(this.#session, manifest));
  }

  cancel(run: string): Promise<Report> {
    return this.#after(run, (manifest) => cancel(this.#session, manifest));
  }

  undo(run: string): Promise<Report> {
    return this.#after(run, (manifest) => undo(this.#session, manifest));
  }

  list(): Promise<RunSummary[]> {
    return listRuns(this.#session);
  }

  async status(run: string): Promise<RunSummary> {
    return summarize(this.#session, await this.#find(run));
  }

  async report(run: string, filter: ReportFilter = {}): Promise<Report> {
    checkOptions('report()', filterOptions, filter);
    return filterReport(await reportOf(this.#session, await this.#find(run)), filter);
  }

  /** The playbook, in YAML, that a migration's goal was planned into. */
  async plan(run: string): Promise<string> {
    return savedPlan(this.#session, await this.#find(run));
  }

  /** Returns the file that now holds the dismissal. */
  async dismiss(run: string, finding: string, options: DismissOptions & { reason: string }): Promise<string> {
    checkOptions('dismiss()', dismissOptions, options);
    const opened = { session: this.#session, manifest: await this.#find(run) };
    return (await dismiss(opened, finding, options.reason, options)).file;
  }

  async approvals(run?: string): Promise<ListedAction[]> {
    return listActions(this.#session, run === undefined ? undefined : await this.#find(run));
  }

  async show(run: string, action: string): Promise<ActionView> {
    return viewAction(this.#session, await this.#find(run), action);
  }

  replay(runOrFile: string, options: { agents?: boolean; trustCode?: boolean } = {}): Promise<Replay> {
    return replay(this.#session, runOrFile, options);
  }

  close(): Promise<void> {
    return this.#session.close();
  }

  async #launch<Options extends LaunchOptions>(
    caller: string,
    launcher: KindLaunch<Options>,
    options: Options & Following,
  ): Promise<Report> {
    const settings = { caller, ownOptions: followingOptions, gates: options?.failOn ? ['failOn'] : [] };
    const manifest = await recordLaunch(this.#session, await prepareLaunch(this.#session, launcher, options, settings));
    return this.#follow(manifest, await start(this.#session, manifest), options);
  }

  async #follow(manifest: Manifest, pending: PendingCommand | undefined, following: Following): Promise<Report> {
    if (pending && following.detach) await detach(this.#session, manifest, pending);
    else if (pending) await driveRun(this.#session, manifest, pending, following);
    return reportOf(this.#session, manifest);
  }

  async #after(run: string, act: (manifest: Manifest) => Promise<void>): Promise<Report> {
    const manifest = await this.#find(run);
    await act(manifest);
    return reportOf(this.#session, manifest);
  }

  #find(run: string): Promise<Manifest> {
    return findRun(this.#session, run);
  }
}
