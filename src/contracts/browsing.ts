// A run in pieces small enough for a screen, or for a coding agent's context.

import type { ActionView, PendingAction } from './actions.ts';
import type { Finding, Quoted, Severity } from './findings.ts';
import type { Dismissal } from './memory.ts';
import type { Progress } from './protocol/messages.ts';
import type { Pause, RunStatus } from './protocol/run-state.ts';
import type { Budget } from './protocol/spending.ts';
import type { Moment } from './replay.ts';
import type { FileStatus } from './report.ts';
import type { KindWords, RunSummary } from './summary.ts';

export interface Paging {
  offset?: number;
  limit: number;
}

export interface Page<T> extends Required<Paging> {
  /** How many match, on all pages. */
  total: number;
  items: T[];
}

export interface PlaybookLine {
  name: string;
  kind: string;
  description: string;
}

export interface RunRow extends RunSummary {
  words: KindWords;
}

export interface RunDetail extends RunRow {
  /** Empty where rules run alone. */
  models: string[];
  budget: Budget;
  /** Changes whenever the workflow publishes. */
  revision: number;
  /** The campaign that it is part of. */
  campaign?: string;
  /** Set while it is paused or pausing. A run that waits for a decision can be paused too, and keeps its status. */
  pausedBy?: Pause['cause'];
  working: AgentLine[];
  actions: (PendingAction & Pick<ActionView, 'decision'>)[];
}

/** A phase's agents, in all epochs together. `done` includes those that have `failed`. */
export interface Phase extends Pick<Progress, 'total' | 'done' | 'failed'> {
  name: string;
}

export interface AgentLine {
  agent: string;
  role: string;
  phase: string;
  /** What it was given, in a few words. */
  unit: string;
  /** `idle`: it has begun, and waits for budget, a retry or a host. */
  state: 'working' | 'idle' | 'done' | 'failed';
  /** What it is doing, or how it ended. */
  doing: string;
  tokens: number;
  /** `endMs` is null for a call in flight. */
  calls: { startMs: number; endMs: number | null }[];
}

export interface AgentFilter extends Paging {
  phase?: string;
  text?: string;
  failed?: boolean;
}

/** A finding's own status, or `dropped`. */
export const findingStates = ['confirmed', 'unverified', 'candidate', 'dropped'] as const;
export type FindingState = (typeof findingStates)[number];

export interface FindingFilter extends Paging {
  severity?: Severity;
  /** Without it, all but the dropped. */
  standing?: FindingState;
  check?: string;
  /** As CODEOWNERS has it, with or without the @. */
  owner?: string;
  /** Words that must all be in its id, title, check or paths. */
  text?: string;
}

export interface FindingLine extends Pick<Finding, 'id' | 'check' | 'severity' | 'title' | 'fate' | 'owners'> {
  standing: FindingState;
  place: string;
}

export interface DismissalState {
  entry: Dismissal;
  /** Why it no longer holds for this run's files. */
  lapsed?: string;
}

/** A quote with the lines around it. */
export interface CodeExcerpt {
  evidence: Quoted;
  firstLine: number;
  lines: string[];
}

export interface FileFilter extends Paging {
  /** Empty, or ending in a slash. */
  folder: string;
  /** Leaves its subfolders out. */
  flat?: boolean;
  status?: FileStatus;
  text?: string;
}

/** The files of one folder on the map. */
export interface Region {
  folder: string;
  /** False where its subfolders are regions of their own. */
  isWhole: boolean;
  files: number;
  gaps: number;
  /** Gaps first. */
  counts: [FileStatus, number][];
}

/** A run as it stood after one moment of its history. */
export interface Frame {
  /** Counted from 0. */
  at: number;
  moments: Page<Moment>;
  elapsedMs: number;
  phase: string;
  status: RunStatus;
  done: number;
  failed: number;
  retries: number;
  findings: number;
  /** The agent that this moment is about, if any. */
  agent?: string;
}
