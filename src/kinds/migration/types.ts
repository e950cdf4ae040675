import type { ToolContext } from '../../agents/tools/tool.ts';
import type { Task, Work } from '../../contracts/agent.ts';
import type { CommandRun, Delta } from '../../contracts/migration.ts';
import type { Tests } from '../../contracts/report.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import { type Entry, entriesOf, type Ledger } from '../../record/ledger.ts';
import { notesOfType, type RunRecord } from '../../record/record.ts';

export interface MigratorTask extends Task {
  role: 'migrator';
  stage: 'prepare' | 'unit' | 'follow-up' | 'repair' | 'finish';
  /** The planned files that it answers for, by their paths in the snapshot. */
  sources: string[];
  /** What it may change: these paths, and whatever matches these globs. */
  files: string[];
  globs: string[];
  /** The stored `Changes` that it starts from. */
  base: Ref;
  /** What the playbook's renames and rewrites have already made of its files. */
  ruled: Delta;
  /** Whether it is done without a model if, after those, its test passes and its conditions hold. */
  rulesMaySuffice?: boolean;
  /** A stage's own command. */
  command?: string;
  test: string | null;
  setUpWith?: Ref;
  instruction?: string;
  /** From people who have asked for revisions. */
  notes: string[];
  /** A stored diff. */
  example?: Ref;
  failure?: string;
  settles?: string[];
}

export interface MigratorWork extends Work {
  edits: Delta;
  /** The edits as they were before any model saw them. */
  mechanical: Delta;
  attempts: FailedAttempt[];
}

export type MigratorContext = ToolContext<MigratorTask, MigratorWork>;
export type MigratorEntry = Entry<MigratorTask, MigratorWork>;

export const migratorsOf = (ledger: Ledger) => entriesOf<MigratorTask, MigratorWork>(ledger, 'migrator');

/** One time that a migrator said it was done and was not. */
export interface FailedAttempt {
  fingerprint: string;
  /** What the model said it had done. */
  summary: string;
  /** How many conditions and tests it failed. */
  faults: number;
  edits: Delta;
}

export type TestComparison = NonNullable<Tests['comparison']>;

/** What a migration learns outside its agents. */
export type MigrationNote =
  /** Each unit is a list of the snapshot's paths. `passedOver` seem to need the change, but are excluded by default. */
  | { type: 'plan'; units: string[][]; passedOver?: string[] }
  | { type: 'baseline'; trial: CommandRun }
  | {
      type: 'final test';
      epoch: number;
      /** The stored `Changes` that it ran on. */
      changes: Ref;
      trial: CommandRun;
      comparison?: TestComparison;
      /** Groups of agents whose edits make it fail. Empty if it fails without any. */
      culprits: string[][];
    }
  | { type: 'left out'; agents: string[] };

export function notesOf<T extends MigrationNote['type']>(record: RunRecord, type: T) {
  return notesOfType<MigrationNote>(record, type) as Extract<MigrationNote, { type: T }>[];
}
