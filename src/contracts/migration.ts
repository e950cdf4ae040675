import type { CommandStatus, NewContent } from './changes.ts';
import type { Ref } from './snapshot.ts';

/** What stands at a path: new content, nothing, or whatever the snapshot has. */
export type Slot = NewContent | null | 'original';

/** One step's edits, by path. They apply only where `was` still stands. */
export type Delta = Record<string, { was: Slot; is: Slot }>;

/** How a command went on a tree. */
export interface CommandRun {
  status: CommandStatus;
  /** Its failures, in short. */
  digest: string;
  fingerprint: string;
  /** Set where it was ended by a signal or a limit, and so did not run all that it would have. */
  wasStopped?: true;
  /** The whole output. */
  log: Ref;
  /** A stored `TestCase[]`, where test names were asked for and could be read. */
  tests?: Ref;
  /** Why they could not. */
  unreadable?: string;
  /** The stored `Changes` of the tree after the command, where they were asked for. */
  changes?: Ref;
  /** The tree's files that it wrote to or removed, even if it put them back, where that was asked for. */
  touched?: string[];
  /** For `setup`: how long it took, and whether that was in an earlier run. */
  durationMs?: number;
  reused?: true;
}
