import type { CommandRun } from '../../../contracts/migration.ts';
import type { PullRequest } from '../../../contracts/report.ts';
import type { Ref } from '../../../contracts/snapshot.ts';
import type { PlannedMerge } from '../../../effects/commits.ts';
import type { Remark } from '../../../effects/forges/forge.ts';
import type { TestComparison } from '../types.ts';
import type { TestVerdict } from '../verdict.ts';

/** Why a pull request is updated. Its name and remarks come from outside, and have been masked and cut. */
export interface Cause {
  kind: 'conflict' | 'check' | 'review';
  /** Each is acted on once. */
  id: string;
  /** The base branch, the check or the reviewer. */
  name: string;
  remarks: Remark[];
}

/** What an update starts from. The trees are stored `Changes` from the snapshot. */
export interface UpdateStart {
  /** What the pull request holds. */
  held: Ref;
  /** The base, at the commit that the pull request will then have in common with it. */
  untouched: Ref;
  /** `held`, with all that could be done without a model. */
  changes: Ref;
  merge?: PlannedMerge;
  /** Whether a model must work on it. */
  asksModel: boolean;
  /** The files of a merge that are left to the model, and the stored diff of those that conflict. */
  open: string[];
  example?: Ref;
  /** The files that the base has brought, and the playbook selects, under their old and their new names. */
  added: string[];
  /** Those that a model has edited already, in an update that this one replaces. */
  byModel: string[];
  warnings: string[];
}

/** One try at bringing a pull request up to date. It ends in an action, or in a reason why a person is needed. */
export interface Update {
  type: 'update';
  /** Counts the run's updates, from 1. */
  id: number;
  url: string;
  epoch: number;
  /** In seconds since 1970. */
  time: number;
  /** The commit that it builds on. */
  head: string;
  causes: Cause[];
  /** From people who have sent it back. */
  notes: string[];
  isRevision?: true;
  /** One of these two is present. */
  start?: UpdateStart;
  needs?: string;
}

/** A pull request at the last look. */
export interface Sighting extends Pick<PullRequest, 'state' | 'needs' | 'problem'> {
  head?: string;
}

/** A run has one such note, which a look replaces. */
export interface Sightings {
  type: 'pull requests';
  /** When one was last pushed to, merged or closed, in milliseconds since 1970. */
  changedAtMs: number;
  byUrl: Record<string, Sighting>;
}

export type FollowNote =
  | Update
  | Sightings
  /** How setup and the tests go on an update's `untouched`. */
  | { type: 'update baseline'; update: number; setUpWith?: Ref; baseline?: CommandRun; failure?: string }
  | ({ type: 'update test'; update: number; changes: Ref; comparison?: TestComparison } & TestVerdict);

/** What a look tells the workflow. */
export interface Look {
  /** The stored `Sightings`, and those that they replace. */
  sightings: Ref;
  replaces?: Ref;
  open: number;
  closed: number;
  needPerson: number;
  /** How many of those did not at the last look. */
  newNeeds: number;
  /** By id: the actions that events have overtaken, and how. */
  overtaken: Record<string, string>;
  /** A stored `Update`, to be prepared now. */
  update?: Ref;
  /** Until the next look. */
  waitMs: number;
}
