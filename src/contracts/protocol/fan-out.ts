// Batches of agents, how far each has come, and what passes between the workflow and one agent.

import type { FailureKind } from '../model.ts';
import type { RunRef } from './run-state.ts';
import type { Budget, Spend } from './spending.ts';

/** The tasks of one fan-out. They stay in the store; the workflow only counts them. */
export interface Batch {
  tasks: string;
  count: number;
  /** The worst case of the largest first call. */
  firstCall: Spend;
  /** Whether it was planned to keep a fan-out's window full. */
  isRefill?: boolean;
  /** The same for a fan-out's own batch and its refills. */
  round?: number;
  /** How many more tasks its planner expects to plan. */
  later?: number;
}

export interface BatchRecord extends Batch {
  phase: string;
  epoch: number;
}

/** An agent that has begun and not ended. */
export interface AgentSlot {
  index: number;
  /** What its journal has been charged in this epoch. */
  charged: Spend;
  /** The part of that which no call is known to have used. */
  unused?: Spend;
  /** The worst case of its next call, once it has asked for more. */
  needs?: Spend;
  /** Setbacks since its journal last made progress. */
  failures: number;
  waitedMs: number;
}

export interface LeasedAgent {
  slot: AgentSlot;
  lease: Spend;
  ceiling: Budget;
  lastTry: boolean;
}

/** How far a fan-out has come. */
export interface Cursor {
  next: number;
  done: number;
  failed: number;
  parked: AgentSlot[];
  /** Agents that are at work across a continue-as-new. */
  carried?: LeasedAgent[];
  /** The batches that were planned while this one ran, and have agents left. */
  beside?: Lane[];
  /** How many of its agents have brought findings since the last of those was planned. */
  arrivals?: number;
  /** How many steps have been taken because the budget ran short. */
  shortages?: number;
  refills?: Refills;
}

/** The agents that refills have brought. `ends` is how many of any lane have ended since the last was planned. */
export interface Refills extends Pick<Batch, 'count' | 'later'>, Pick<Cursor, 'done' | 'failed'> {
  ends: number;
}

/** A batch at work. */
export interface Lane {
  phase: string;
  batch: Batch;
  cursor: Cursor;
  /** The share of the budget that its agents leave to others. */
  leaves: number;
}

export interface AgentCall extends RunRef {
  epoch: number;
  tasks: string;
  index: number;
  /** What the agent's journal may have been charged in this epoch, at most. */
  ceiling: Budget;
  /** The run's whole budget, to which the size of a reply is kept in proportion. */
  budget: Budget;
  /** Whether a failure without progress is final. */
  lastTry: boolean;
  /** Temporal's id of the execution that asks. Absent where that one cannot carry agents. */
  execution?: string;
}

/** In place of an outcome: the agent works on, and must be asked for again. */
export const CARRIED = { kind: 'carried' } as const;

export type AgentExit =
  | { kind: 'ended'; failed: boolean; findings: number; warning?: Warning }
  | { kind: 'needs'; needs: Spend }
  | { kind: 'setback'; failure: FailureKind; message: string; retryAfterMs?: number; patienceMs?: number };

/** What befell one agent, and would befall the others. The message names the cause and the next step. */
export interface Warning {
  kind: 'mismatch' | 'flagged';
  message: string;
}

export type AgentOutcome = AgentExit & {
  charged: Spend;
  unused?: Spend;
  /** Whether a model answered in this attempt. */
  progressed: boolean;
};
