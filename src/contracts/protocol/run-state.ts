import type { Loan, Member } from '../campaign.ts';
import type { Action, DecisionRecord, SignedDecision } from './actions.ts';
import type { BatchRecord, Cursor } from './fan-out.ts';
import { type Budget, minus, NOTHING, type Spend } from './spending.ts';

export const runStatuses = ['running', 'waiting', 'paused', 'complete', 'incomplete', 'cancelled', 'failed'] as const;

export type RunStatus = (typeof runStatuses)[number];

export interface RunRef {
  run: string;
  nonce: string;
}

/** All that a workflow knows. It is its input, it crosses continue-as-new, and it is published to the store. */
export interface RunState extends RunRef {
  /** Counts the times that the run was started: 1 at launch, one more for each start after it had ended. */
  epoch: number;
  /** Counts publications, so that a late write cannot replace a newer one. */
  revision: number;
  status: RunStatus;
  phase: string;
  pause?: Pause;
  /** Set while it waits and has something to look at again: when, in milliseconds since 1970. */
  wakeAtMs?: number;
  /** Set once it follows pull requests. A campaign has the sums of its runs. */
  following?: PullRequestCounts;
  /** Set where a team's own workers serve all of the run, effects too. */
  teamQueue?: string;
  /** Set for a run of a campaign: that campaign, what it has lent, and the number of its latest signal. */
  parent?: RunRef;
  loan?: Loan;
  heard?: number;
  /** Set for a campaign. */
  members?: Member[];
  limits: Limits;
  /** What counts against the budget. */
  spent: Spend;
  /** The part of that which no call is known to have used: a lost call is charged at its worst case. */
  unused?: Spend;
  /** Whether a model has answered since the run was last started or resumed. */
  answered: boolean;
  /** Set once a model has done a task since then. */
  hasSucceeded?: true;
  findings: number;
  /** The results of this epoch's finished steps, by name. */
  steps: Record<string, unknown>;
  /** Every fan-out so far, of all epochs. */
  batches: BatchRecord[];
  /** A stored `Fold`, which holds the batches and steps before those here. It keeps a long run's state small. */
  folded?: string;
  /** What steps have learnt, such as how a test went, as references. */
  notes: string[];
  actions: Action[];
  decisions: DecisionRecord[];
  /** Set where the run has approvers: how many must sign an approval. */
  requiredApprovals?: number;
  /** Signed decisions that are still to be verified. A published state has none. */
  unchecked?: { record: DecisionRecord; signed: SignedDecision }[];
  cursor?: Cursor;
  /** The tickets of the latest signals, by which a sender knows that this state has seen its signal. */
  tickets: string[];
  /** Faults that no journal could record. */
  errors: string[];
  /** Set where the run failed on what it was given, such as a `setup` that does not work. */
  badInput?: string;
  /** What the final report counts, so that a list of runs need not read it. */
  totals?: Totals;
  /** The final report, once the run has ended. */
  report?: string;
}

/** What an activity needs in order to read all that a run has done. */
export type Position = Pick<
  RunState,
  'run' | 'nonce' | 'epoch' | 'limits' | 'batches' | 'folded' | 'notes' | 'actions'
>;

export interface Fold extends Pick<RunState, 'epoch' | 'steps' | 'batches'> {
  earlier?: string;
}

/** Temporal allows a workflow 2,000 pending activities. */
export const MAX_CONCURRENCY = 1000;

export interface Limits {
  concurrency: number;
  budget: Budget;
  /** The length of history at which the workflow continues as new. */
  historyEvents: number;
}

export interface Pause {
  cause: 'person' | 'budget' | 'credit' | 'configuration' | 'provider' | 'failures';
  message: string;
}

/** How many pull requests are open, and how many of those need a person. */
export interface PullRequestCounts {
  open: number;
  needPerson: number;
  /** Without being merged. */
  closed: number;
  /** How often one has come to need a person. It never falls, so it tells a new need from an old one. */
  needsSoFar: number;
}

export interface Totals {
  findings: number;
  tokens: number;
  /** Null where a price is unknown. */
  costUsd: number | null;
  charged?: Spend;
}

export function hasEnded(status: RunStatus): boolean {
  return status !== 'running' && status !== 'waiting' && status !== 'paused';
}

/** A run that is at rest goes on from its stored state, even on a server that has never heard of it. */
export function isAtRest({ revision, status }: RunState): boolean {
  return revision === 0 || status === 'waiting' || status === 'paused';
}

/** What calls have used, as the report counts it. */
export function usedBy({ spent, unused = NOTHING }: Pick<RunState, 'spent' | 'unused'>): Spend {
  return minus(spent, unused);
}

/** The state with which a run that has ended starts again. */
export function nextEpoch(state: RunState): RunState {
  const fresh = {
    status: 'running',
    phase: 'start',
    answered: false,
    steps: {},
    tickets: [],
    errors: [],
  } satisfies Partial<RunState>;
  return {
    ...state,
    ...fresh,
    epoch: state.epoch + 1,
    hasSucceeded: undefined,
    pause: undefined,
    wakeAtMs: undefined,
    cursor: undefined,
    report: undefined,
    totals: undefined,
    badInput: undefined,
  };
}

export const HOST_QUEUE_PREFIX = 'muster-host-';

/** Served only by the run's host, on the machine that it was launched from. */
export function hostQueue({ nonce, teamQueue, parent }: RunRef & Pick<RunState, 'teamQueue' | 'parent'>): string {
  return teamQueue ?? `${HOST_QUEUE_PREFIX}${parent?.nonce ?? nonce}`;
}

/** The id of the run of one of a campaign's repositories. */
export function memberRun(campaign: string, name: string): string {
  return `${campaign}.${name}`;
}

export function memberName(campaign: string, run: string): string {
  return run.slice(memberRun(campaign, '').length);
}
