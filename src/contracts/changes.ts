import type { Ref } from './snapshot.ts';

/** A file's new content: an artifact of its gzipped bytes, and git's mode. */
export interface NewContent {
  ref: Ref;
  mode: string;
  bytes: number;
  lines: number;
  /** Git's blob id. */
  blob: string;
  /** Why it cannot be read as text, such as "binary". */
  unreadable?: string;
  /** Where it was in the snapshot, if it has been moved. */
  from?: string;
}

/** How a tree differs from the snapshot, by path. Null is a file that is gone. */
export type Changes = Record<string, NewContent | null>;

export type CommandStatus = 'passed' | 'failed' | 'timed_out' | 'not_run';

export interface TestCase {
  /** With the names of its suites, joined by " > ". */
  name: string;
  /** Relative to the snapshot's root, where the runner tells. */
  file?: string;
  status: 'passed' | 'failed' | 'skipped';
}

export interface CommandResult {
  status: CommandStatus;
  exitCode: number | null;
  /** Both streams: masked, plain, with relative paths, and without the middle if they are long. */
  output: string;
  /** Cleaned in the same way, with room for a whole test report. */
  stdout: string;
  durationMs: number;
  /** Why it was stopped, if it went past a limit on memory, disk or processes. */
  overLimit?: string;
  /** The text of the file that was asked for, if the command left one. */
  collected?: string;
  changes?: Changes;
}

export interface FileDiff {
  path: string;
  from?: string;
  status: 'added' | 'deleted' | 'modified' | 'renamed';
  added: number;
  removed: number;
  /** Unified, of the masked views; or a line that says why there are none to show. */
  hunks: string;
  /** The file's length before the change. */
  linesBefore?: number;
}
