// What workflows share with the rest. It enters their bundle, so it imports no code.

import type { Loan, Member } from './campaign.ts';
import type { FailureKind } from './model.ts';

export const severities = ['critical', 'high', 'medium', 'low', 'info'] as const;

export const depths = ['quick', 'standard', 'deep'] as const;
export type Depth = (typeof depths)[number];

export const askModes = ['single', 'subagents', 'hypotheses', 'panel'] as const;

export const runStatuses = ['running', 'waiting', 'paused', 'complete', 'incomplete', 'cancelled', 'failed'] as const;
export type RunStatus = (typeof runStatuses)[number];

export const actionStatuses = [
  'requested',
  'approved',
  'rejected',
  'revised',
  'executing',
  'done',
  'failed',
  'unknown',
  'undone',
] as const;
export type ActionStatus = (typeof actionStatuses)[number];

/** What a run is doing now. */
export interface Progress {
  phase: string;
  /** Agents of this phase: in all, ended, and of those, failed. */
  total: number;
  done: number;
  failed: number;
  /** What each agent at work was given, in a few words. */
  active: string[];
  /** Reported so far, before merging and verification. */
  findings: number;
  tokens: number;
  usd?: number;
  /** Why nothing moves just now, such as a rate limit. */
  delay?: string;
  /** While a migration's `setup` runs: for how long it has, and its latest lines, masked. */
  setup?: { elapsedMs: number; output: string[] };
  /** A campaign's repositories that are at work, by name. */
  members?: string[];
}

export function hasEnded(status: RunStatus): boolean {
  return status !== 'running' && status !== 'waiting' && status !== 'paused';
}

export interface Spend {
  tokens: number;
  usd: number;
}

/** A ceiling in either measure, or in both. */
export type Budget = Partial<Spend>;

/** Temporal allows a workflow 2,000 pending activities. */
export const MAX_CONCURRENCY = 1000;
export const MAX_UNIT_FILES = 1000;

export interface Limits {
  concurrency: number;
  budget: Budget;
  /** The length of history at which the workflow continues as new. */
  historyEvents: number;
}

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

export interface Fold extends Pick<RunState, 'epoch' | 'steps' | 'batches'> {
  earlier?: string;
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

export interface Pause {
  cause: 'person' | 'budget' | 'credit' | 'configuration' | 'provider' | 'failures';
  message: string;
}

export const alertOutcomes = ['confirmed', 'refuted', 'unsure', 'not_judged'] as const;
export const fixOutcomes = ['proven', 'fixed', 'not_fixed'] as const;

export type Decision = 'approve' | 'reject' | 'revise';

/** In each of a revision's lists. */
export const MAX_GLOBS = 100;

/** What a revision of a branch can ask for beside its note. None of it takes a model. */
export interface Revision {
  /** Globs: keep only the changes to these files, or all but those. */
  only?: string[];
  except?: string[];
  /** Put the change on the commit at which the launch's branch now stands. */
  rebase?: boolean;
}

/** A stored preview, ready to be put to a person. */
export interface Offer {
  kind: string;
  title: string;
  digest: string;
  /** What it is about. Two actions of one kind and subject ask for the same thing. */
  subject: string;
  /** Why it cannot be done at all. */
  impossible?: string;
}

export interface Receipt {
  /** What happened, in a sentence. */
  message: string;
  /** What later actions and an undo need to know. */
  data: Record<string, string>;
}

export type ActionResult =
  { status: 'done'; receipt: Receipt } | { status: 'stale' | 'failed' | 'unknown'; reason: string };

/** A rate limit is in the way of an action until then. `mayBeDone` if an earlier attempt has yet to be looked up. */
export interface Postponed {
  status: 'postponed';
  reason: string;
  untilMs: number;
  mayBeDone: boolean;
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

export interface Action extends Omit<Offer, 'impossible'> {
  /** Never given to other content. */
  id: string;
  status: ActionStatus;
  /** The stored `Proposal`, from which it is offered again if the world moves. */
  proposal: string;
  epoch: number;
  requestedAt: string;
  decision?: { decision: Decision; by: string; note: string; at: string } & Revision;
  /** Those that count, where the run has approvers. */
  signatures?: Signature[];
  receipt?: Receipt;
  outcome?: string;
  /** It failed only because events overtook it. */
  stale?: true;
  undoRefused?: string;
}

/** A `decide` signal as it was understood, valid or not. */
export interface DecisionRecord {
  action: string;
  digest: string;
  decision: string;
  by: string;
  note: string;
  at: string;
  ticket?: string;
  refused?: string;
}

/** A decision with the SSH signature that came with it, not yet verified. */
export interface SignedDecision extends Revision {
  action: string;
  digest: string;
  decision: Decision;
  note: string;
  signature: string;
}

/** A signature that has been verified. */
export interface Signature {
  /** The person's name in the list of approvers. */
  by: string;
  /** Its fingerprint. */
  key: string;
  decision: Decision;
  note: string;
  at: string;
}

/** A person approves once, whichever of their keys they use. Until the action is decided they may still turn it down. */
export function whyDoubled({ id, signatures = [] }: Action, { by, decision }: Signature): string | undefined {
  const hasSigned = signatures.some((earlier) => earlier.by === by && earlier.decision === decision);
  return hasSigned ? `${by} has already approved ${id}. It waits for someone else.` : undefined;
}

export function idempotencyKey({ nonce }: RunRef, { id, digest }: Action): string {
  return `${nonce}-${id}-${digest.slice(0, 16)}`;
}

/** Served only by the run's host, on the machine that it was launched from. */
export function hostQueue({ nonce, teamQueue, parent }: RunRef & Pick<RunState, 'teamQueue' | 'parent'>): string {
  return teamQueue ?? `${HOST_QUEUE_PREFIX}${parent?.nonce ?? nonce}`;
}

export const HOST_QUEUE_PREFIX = 'muster-host-';

/** The id of the run of one of a campaign's repositories. */
export function memberRun(campaign: string, name: string): string {
  return `${campaign}.${name}`;
}

export interface RunRef {
  run: string;
  nonce: string;
}

/** What an activity needs in order to read all that a run has done. */
export type Position = Pick<
  RunState,
  'run' | 'nonce' | 'epoch' | 'limits' | 'batches' | 'folded' | 'notes' | 'actions'
>;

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

export interface Totals {
  findings: number;
  tokens: number;
  /** Null where a price is unknown. */
  costUsd: number | null;
  charged?: Spend;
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

/** `look` changes nothing. It only has its ticket published, once the signals before it have had their effect. */
export const signals = {
  pause: 'pause',
  resume: 'resume',
  decide: 'decide',
  look: 'look',
  /** A campaign's: a `Loan` to a run, a run's `Rest`, and a decision that it is to pass on. */
  lend: 'lend',
  rest: 'rest',
  forward: 'forward',
} as const;

export interface ResumeSignal {
  ticket?: string;
  budget?: Budget;
  concurrency?: number;
}

/** The type of the failure with which an activity ends when its host stops or has died. */
export const HOST_LOST = 'HostLost';
/** The type of a failure that no retry can fix. */
export const PERMANENT = 'Unmendable';
/** The same, where the cause is in what the user gave. */
export const BAD_INPUT = 'BadInput';

/** Progress as the workflow knows it: it has the positions of its agents, not their names. */
export interface ProgressUpdate extends RunRef, Omit<Progress, 'active'> {
  tasks?: string;
  active: number[];
  /** The agents at work in other lanes. */
  beside?: { tasks: string; index: number }[];
  /** The id of an execution that would continue as new, if its agents were carried. */
  closing?: string;
}

/** What a workflow tells its worker without adding to its history. */
export type Notices = {
  pulse(pulse: ProgressUpdate): void;
  /** Sooner than the server, which answers only a heartbeat. */
  cancelled(run: RunRef): void;
};

export const NOTHING: Spend = { tokens: 0, usd: 0 };

export function plus(a: Spend, b: Spend): Spend {
  return { tokens: a.tokens + b.tokens, usd: a.usd + b.usd };
}

export function minus(a: Spend, b: Spend): Spend {
  return { tokens: a.tokens - b.tokens, usd: a.usd - b.usd };
}

export function fits(spend: Spend, budget: Budget): boolean {
  // Sums of prices pick up rounding errors, which must not turn a lease of exactly one call into too little.
  return spend.tokens <= (budget.tokens ?? Infinity) && spend.usd <= (budget.usd ?? Infinity) + 1e-9;
}

/** For what came from outside, and may be anything. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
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

/** A run that is at rest goes on from its stored state, even on a server that has never heard of it. */
export function isAtRest({ revision, status }: RunState): boolean {
  return revision === 0 || status === 'waiting' || status === 'paused';
}
