import type { Severity } from './findings.ts';
import type { RunStatus } from './protocol/run-state.ts';

/** What a schedule's workflow hands to the worker. `at` is the time for which it was due. */
export interface Firing {
  name: string;
  at: string;
}

/** One time at which a schedule was due. */
export interface Night {
  at: string;
  /** `due` waits for a worker. `missed` had none in time, and `skipped` would have overlapped the run before. */
  outcome: RunStatus | 'due' | 'missed' | 'skipped';
  run?: string;
  reason: string;
  /** Its run's findings: how many of each severity, how many of those are new, and how many earlier ones are fixed. */
  findings?: { severities: Partial<Record<Severity, number>>; added: number; fixed: number };
}

export interface ScheduleSummary {
  name: string;
  /** A campaign's file, a folder or an address. */
  target: string;
  when: string;
  status: 'active' | 'paused' | 'lost';
  next?: string;
  /** Whether `muster worker` runs for this home. Without it nothing fires. */
  hasWorker: boolean;
  /** The latest, newest first. */
  nights: Night[];
}
