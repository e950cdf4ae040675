/** The SHA-256 of an artifact, in hex. */
export type Ref = string;

/** Where a snapshot was taken. */
export interface Origin {
  /** The absolute path that the user named. */
  path: string;
  /** The top of its git work tree; null for a plain folder. */
  repository: string | null;
  /** From the repository to `path`: empty, or ending in a slash. */
  prefix: string;
  /** HEAD at launch; null for a plain folder or an unborn branch. */
  commit: string | null;
}

/** Enough to open a snapshot on any machine that shares the store. */
export interface SnapshotRef {
  tree: string;
  /** The files, as `SnapshotFile[]` in path order. */
  listing: Ref;
  /** A git pack of the tree, in parts. */
  pack: Ref[];
  origin: Origin;
  /** Absent for 1. */
  masking?: MaskingEdition;
  /** Absent where a migration's commands need nothing but `tree`. */
  clone?: CloneRef;
  /** No command runs on its files, so its cache may go at any moment. */
  isOnlyRead?: true;
}

/** The repository as a migration's commands see it. Its objects are in the snapshot's pack. */
export interface CloneRef {
  /** The snapshot at `origin.prefix`, with the attributes and ignore rules of the folders above it. */
  tree: string;
  /** Those that were checked out, by their paths in that tree. Each commit holds the files of the pinned one. */
  submodules: { path: string; commit: string }[];
}

/** A snapshot is always masked by the rules that it was taken under, since stored quotes must go on matching it. */
export type MaskingEdition = 1 | 2;

export interface SnapshotFile {
  /** Relative to the origin's path, with forward slashes. */
  path: string;
  /** Git's mode, such as 100644. */
  mode: string;
  /** Git's blob id; null where the content was not taken (a submodule, an oversized file). */
  blob: string | null;
  bytes: number;
  lines: number;
  /** For a PDF or a web page: the stored, masked text that stands for it. */
  text?: Ref;
  /** For a PDF: which scanned pages that text lacks, and why. */
  unreadPages?: string;
  /** Why the file cannot be read as text, such as "binary". */
  unreadable?: string;
  /** Why it is left out unless asked for by name, such as "vendored". */
  foreign?: string;
  /** Set on an unreadable file that may hold the project's own source. */
  maybeSource?: true;
  /** The extension that its language goes by, for a notebook and for a script that has none. */
  readsAs?: string;
  /** How many of its lines are too long to be shown, and are not just data. */
  cutLines?: number;
}

/** Lines of one file, counted from 1, both ends included. */
export interface Span {
  path: string;
  startLine: number;
  endLine: number;
}
