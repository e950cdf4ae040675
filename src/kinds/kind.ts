// What a kind of run gives the engine. Any layer may import this file; only front ends and workers import the table.

import type { z } from 'zod';
import type { Activity } from '../activities/define.ts';
import type { Planning } from '../agents/planning/assign.ts';
import type { Role } from '../agents/role.ts';
import type { RunContext } from '../agents/run-context.ts';
import type { CommandSpec } from '../contracts/command.ts';
import type { Config } from '../contracts/config.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Estimate } from '../contracts/estimate.ts';
import type { Evaluation, Label } from '../contracts/evaluation.ts';
import type { Manifest, RunPlaybook, RunRequest } from '../contracts/manifest.ts';
import type { RunState } from '../contracts/protocol/run-state.ts';
import type { Report } from '../contracts/report.ts';
import type { Ref } from '../contracts/snapshot.ts';
import type { KindWords } from '../contracts/summary.ts';
import type { Handoff } from '../contracts/trace.ts';
import type { Workings } from '../contracts/workings.ts';
import type { Effect } from '../effects/effect.ts';
import type { Workload } from '../launch/estimate.ts';
import type { LaunchOptions } from '../launch/options.ts';
import type { Problem } from '../plan/problems.ts';
import type { Scope } from '../plan/scope.ts';
import type { KindAssessment } from '../record/assessment.ts';
import type { RunRecord } from '../record/record.ts';
import type { Storage } from '../workspace/snapshot/cache.ts';
import type { Source } from '../workspace/source.ts';
import type { CommandSettings } from '../workspace/workspace.ts';

export interface Kind<Options = LaunchOptions> {
  /** Stored with every run, and the name of its workflow. */
  name: string;
  launch: KindLaunch<Options>;
  /** Present if its playbooks can be written in YAML. */
  playbook?: PlaybookFormat;
  /** By the `role` of a task. A function makes the role from the task. */
  roles: Record<string, Role | ((task: never) => Role)>;
  /** Set if its agents give line numbers only beside a `path`, so that their replies can be reused after lines have moved. */
  followsMovedLines?: true;
  /** Added to each task of the lead. */
  leadFields?: object;
  /** What its workflow calls beside the engine's own. Histories hold their names and arguments. */
  activities: Record<string, Activity>;
  /** The effects that it may ask for with no `--allow`. */
  effects?: Effect[];
  /** How its commands are run, if it has any. */
  commandSettings?(manifest: Manifest): CommandSettings;
  /** Where a run stands, from its record alone. */
  assess(record: RunRecord): KindAssessment | Promise<KindAssessment>;
  /** Present if it changes code. What a run has learned for others, stored; they find it as their manifest's `taught`. */
  teach?(planning: Planning): Promise<Ref | undefined>;
  /** Present if it changes code. What a reviewer can be shown beyond the report. */
  workings?(record: RunRecord): Promise<Workings>;
  /** Present if it launches other runs. Adds their reports to its own. */
  rollUp?(own: Report, record: RunRecord, state: RunState): Promise<Report>;
  /** Present if a run can be scored against labels. */
  score?(run: RunToScore, labels: Label[]): Promise<Partial<Evaluation>>;
  wording: Wording;
}

/** A kind's part in `prepareLaunch`, in the order in which it is asked. */
export interface KindLaunch<Options = LaunchOptions> {
  /** The options that it takes beside those of every launch. */
  options: z.ZodRawShape;
  /** Values for those that a folder's own files suggest. They are only ever shown to a person. */
  suggest?(path: string): Promise<Partial<Options>[]>;
  request(context: LaunchContext, options: Options): Promise<RunRequest>;
  /** Replaces the snapshot of the files on disk. `parent` is the run that is being forked. */
  freeze?(
    context: LaunchContext,
    draft: Pick<Manifest, 'request' | 'models'>,
    parent?: Manifest,
  ): Promise<Pick<Manifest, 'snapshot' | 'checkout'>>;
  /** Checks what can be checked before anything is spent, and returns what it adds to the manifest. */
  prepare?(context: LaunchContext, draft: Manifest): Promise<Partial<Manifest>>;
  /** Throws if the request cannot run without a model. `gates` are the options that would rest on the result. */
  checkWithoutModel?(request: RunRequest, remedy: string, gates: string[], context: LaunchContext): void;
  /** Absent where the work cannot be known beforehand. */
  estimate?(context: RunContext, scope: Scope): Promise<Workload>;
  /** In its place, where the work is that of other runs. */
  estimateWhole?(context: LaunchContext, manifest: Manifest): Promise<Estimate>;
  /** Paid work that the run needs from its start. It comes only once the launch is certain. */
  finish?(context: LaunchContext, manifest: Manifest): Promise<Manifest>;
}

/** All that a launch needs. A session is one, and so is an activity's `launching`. */
export interface LaunchContext extends RunStorage {
  config: Config;
  env: NodeJS.ProcessEnv;
  server: Manifest['server'];
  notify(line: string): void;
  /** Set where a schedule launches: its name. */
  schedule?: string;
  /** Stands for any playbook that is named, since a campaign has read it already. */
  pinnedPlaybook?: RunPlaybook;
}

/** Where runs are kept, with the kinds that can read them. */
export interface RunStorage extends Storage {
  kinds: Readonly<Record<string, Kind>>;
}

export interface RunToScore {
  record: RunRecord;
  report: Report;
  source: Source;
  /** How many quotes of the report are not in the snapshot. */
  falseQuotes: number;
}

export interface PlaybookFormat<Playbook extends RunPlaybook = RunPlaybook> {
  schema: z.ZodObject;
  /** What the schema cannot tell. */
  problems(playbook: Playbook): Promise<Problem[]>;
  /** One line for a list of playbooks. */
  describe(playbook: Playbook): string;
  /** Follows the name of one that was given to another kind's command. */
  wrongKindMessage: string;
}

export interface Wording extends KindWords {
  /** What a dry run is of, where that is not a playbook. */
  subject?: string;
  /** What the run came to, in a sentence. */
  outcome(report: Report): string;
  /** For a handoff. */
  doneWhen(manifest: Manifest): string[];
  /** Each without the program's name. */
  nextCommands?(report: Report): Handoff['next'];
}

/** The command that launches a kind. It is apart from `Kind` so that `--help` loads no engine. */
export interface LaunchCommand extends CommandSpec {
  kind: string;
  /** The options that its arguments fill, in order. */
  argumentNames: string[];
}

/** A session has some of these as getters, which a spread would lose. */
export function launchContextWith(context: LaunchContext, changes: Partial<LaunchContext>): LaunchContext {
  const { home, store, kinds, config, env, server, notify, schedule } = context;
  return { home, store, kinds, config, env, server, notify, schedule, ...changes };
}

export function kindNamed({ kinds }: Pick<RunStorage, 'kinds'>, name: string): Kind {
  const kind = Object.hasOwn(kinds, name) && kinds[name];
  if (kind) return kind;
  throw new UsageError(`This version of Muster has no runs of the kind "${name}". Use the version that launched it.`);
}

export function kindOf(storage: Pick<RunStorage, 'kinds'>, { request }: Pick<Manifest, 'request'>): Kind {
  return kindNamed(storage, request.playbook.kind);
}
