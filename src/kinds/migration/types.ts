import type { ToolContext } from '../../agents/tools/tool.ts';
import type { Task, Work } from '../../contracts/agent.ts';
import type { CommandRun, Delta } from '../../contracts/migration.ts';
import type { Rewrite } from '../../contracts/playbook.ts';
import type { Tests } from '../../contracts/report.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import type { Entry, Ledger } from '../../record/ledger.ts';
import { notesOfType, type RunRecord } from '../../record/record.ts';
import type { FollowNote } from './follow/types.ts';
import type { MigrationPlaybook } from './playbook.ts';

export interface MigratorTask extends Task {
  role: 'migrator' | 'fixer';
  stage: 'prepare' | 'unit' | 'fix' | 'follow-up' | 'repair' | 'finish' | 'update';
  /** The planned files that it answers for, by their paths in the snapshot. */
  sources: string[];
  /** What it may change: these paths, and whatever matches these globs. */
  files: string[];
  globs: string[];
  /** The stored `Changes` that it starts from. */
  base: Ref;
  /** What the playbook's renames and rewrites have already made of its files. */
  ruled: Delta;
  /** What learned rewrites have then made of some of them. */
  learned?: Delta;
  /** The stored `Learning` that those came from. */
  learning?: Ref;
  /** Replaces both, where an earlier migrator's edits are kept. */
  kept?: Delta;
  /** What that migrator said of them. */
  keptSummary?: string;
  /** Whether it is done without a model if, with those edits, its test passes and its conditions hold. */
  rulesMaySuffice?: boolean;
  /** Set where no model is asked: several units that rules have done share a test, or a failed one is tested again. */
  onlyTests?: 'together' | 'again';
  /** Whether it is deferred, with no model asked, if its test fails in other files, whose units may yet mend that. */
  mayDefer?: true;
  /** A hash of the first line that its conditions object to. Units that share it can learn from each other. */
  obstacle?: string;
  /** A stage's own command. */
  command?: string;
  test: string | null;
  setUpWith?: Ref;
  /** The stored `Changes` of a rebase, which count as untouched. */
  upstream?: Ref;
  /** Present if the baseline failed. */
  baseline?: Pick<CommandRun, 'log' | 'tests'>;
  /** The baseline's stored `TestCase[]`, where the unit's test is the same command. */
  inventory?: Ref;
  /** Set if it did so in a way that excuses nothing. */
  failedBefore?: true;
  /** The plan's, where those are not the playbook's. */
  done?: MigrationPlaybook['done'];
  guidance?: string;
  instruction?: string;
  /** Those of its files that the instruction is about. */
  focus?: string[];
  /** From people who have asked for revisions. */
  notes: string[];
  /** A stored diff. */
  example?: Ref;
  failure?: string;
  settles?: string[];
  /** The id of the update of a pull request that it is for. */
  update?: number;
  /** What checks and reviewers have said, each in its fence. */
  feedback?: string[];
  /** Set where a reviewer has spoken, who may want a file left as it was. */
  mayRevert?: true;
}

export interface MigratorWork extends Work {
  edits: Delta;
  /** The edits as they were before any model saw them. */
  mechanical: Delta;
  attempts: FailedAttempt[];
  /** The files outside its unit that it has asked for. */
  needs?: string[];
  /** The files that the failures of its last test name. */
  blamed?: Blame;
  /** Those that it has used. */
  rewrites?: Rewrite[];
  /** Set where its test passed without the learned rewrites, and failed with them. */
  learnedBrokeTest?: true;
}

/** `faulty` are those of `named` to which a compiler or linter objects. */
export interface Blame {
  named: string[];
  faulty: string[];
}

export type MigratorContext = ToolContext<MigratorTask, MigratorWork>;
export type MigratorEntry = Entry<MigratorTask, MigratorWork>;

const editorsOf = (ledger: Ledger) =>
  ledger.filter((entry): entry is MigratorEntry => entry.task.role === 'migrator' || entry.task.role === 'fixer');

/** Those that make the result. Updates are made on a pull request's own commits, and are no part of it. */
export const migratorsOf = (ledger: Ledger) => editorsOf(ledger).filter(({ task }) => task.stage !== 'update');
export const updatersOf = (ledger: Ledger) => editorsOf(ledger).filter(({ task }) => task.stage === 'update');

/** Whether it only ran a test, so that its failure is not the last word on its files. */
export const wasOnlyTested = ({ task, result }: MigratorEntry) => Boolean(task.onlyTests || result?.isDeferred);

/** One time that a migrator said it was done and was not. */
export interface FailedAttempt {
  fingerprint: string;
  /** What the model said it had done. */
  summary: string;
  /** How many conditions and tests it failed. */
  faults: number;
  edits: Delta;
}

/** The rewrites that accepted units have taught. */
export interface Learning {
  rewrites: Rewrite[];
  setAside: { rewrite: Rewrite; reason: string }[];
  /** Whether they alone make several accepted files, and all of them. */
  isComplete: boolean;
}

export type TestComparison = NonNullable<Tests['comparison']>;

/** The keys of a playbook that a plan may set. None holds a command. */
export type PlanFields = Partial<
  Pick<MigrationPlaybook, 'files' | 'exclude' | 'select' | 'groups' | 'order' | 'rename' | 'rewrites' | 'done'>
> &
  Partial<Record<'prepare' | 'finish', { files: string[]; goal: string }>> & { guidance?: string };

export interface Plan {
  type: 'plan';
  /** Lists of the snapshot's paths, each after those that it waits for. */
  units: string[][];
  /** The units that hold any of `files` wait for those that hold any of `on`. */
  waits?: { files: string[]; on: string[] }[];
  /** They seem to need the change, but are excluded by default. */
  passedOver?: string[];
  /** What was corrected or set aside, a sentence each. */
  remarks?: string[];
  /** Present for a goal in words, with the planner that had the last word, if one has. */
  fields?: PlanFields;
  planner?: string;
  /** As a playbook, in YAML. */
  saved?: Ref;
}

export interface Rebase {
  type: 'rebase';
  /** The action whose revision asked for it. */
  action: string;
  /** Why nothing was done. The other fields are then absent. */
  refused?: string;
  commit?: string;
  /** Stored `Changes`: from the snapshot to that commit, and those that `setup` is to run on. */
  upstream?: Ref;
  setUpWith?: Ref;
  /** How many migrators and actions came before it. */
  migrators?: number;
  actions?: number;
  /** By agent: what takes the place of its edits. */
  edits?: Record<string, Delta>;
  /** The files that must be migrated again, or for the first time; and the planned ones that no longer exist. */
  reopened?: string[];
  gone?: string[];
  /** By path: the stored diff that conflicts. */
  conflicts?: Record<string, Ref>;
}

/** One branch of a split result. */
export interface Part {
  /** The owners or folders that it is for. */
  names: string[];
  paths: string[];
  /** Why they are together, or that it must land last. */
  remark?: string;
}

/** What a migration learns outside its agents. */
export type MigrationNote =
  | Plan
  | Rebase
  | FollowNote
  | { type: 'setup'; trial: CommandRun }
  /** The final test, where it fails on the untouched files in a way that cannot serve as a baseline. */
  | { type: 'failed before'; trial: CommandRun }
  /** `on` is a rebase's `upstream`. */
  | { type: 'baseline'; trial: CommandRun; on?: Ref }
  | {
      type: 'final test';
      epoch: number;
      /** The stored `Changes` that it ran on. */
      changes: Ref;
      trial: CommandRun;
      /** Present if it failed only as the untouched files do. */
      knownFailures?: string[];
      showsNoTests?: true;
      comparison?: TestComparison;
      /** Groups of agents whose edits make it fail. Empty if it fails without any. */
      culprits: string[][];
      blamed?: Blame;
    }
  | { type: 'left out'; agents: string[] }
  | { type: 'split'; changes: Ref; parts: Part[] };

export function notesOf<T extends MigrationNote['type']>(record: RunRecord, type: T) {
  return notesOfType<MigrationNote>(record, type) as Extract<MigrationNote, { type: T }>[];
}

export function hasDone({ actions }: Pick<RunRecord, 'actions'>, kind: string): boolean {
  return actions.some((action) => action.kind === kind && action.status === 'done');
}
