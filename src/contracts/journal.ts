import type { Result, Stop, Work } from './agent.ts';
import type { FailureKind, PinnedModel, Reply, ToolSpec } from './model.ts';
import type { Spend } from './protocol/spending.ts';
import type { Usage } from './report.ts';
import type { Ref, Span } from './snapshot.ts';

/** The part of a request that an agent shares with its siblings, and so is stored once. */
export interface Preamble {
  system: string;
  tools: ToolSpec[];
}

/** A conversation begins: at the start, and again with each fallback model. */
export interface OpenStep {
  type: 'open';
  model: PinnedModel;
  /** The model's place among its capability's choices. */
  choice: number;
  preamble: Ref;
  brief: string;
  shown: Span[];
  /** What code had done before the model was asked. */
  work?: Partial<Work>;
}

/** A call is about to be sent. Until something follows, it counts at its worst case. */
export interface ClaimStep {
  type: 'claim';
  epoch: number;
  /** The hash of the request, which the steps before it rebuild. */
  request: string;
  worst: Spend;
  /** A likely size, for reporting a call whose answer never came. */
  inputTokens: number;
  maxOutputTokens: number;
  at: string;
}

export interface ReplyStep extends Reply {
  type: 'reply';
  durationMs: number;
  /** The run that paid for it, if not this one. */
  reusedFrom?: string;
  /** It was cut off under a lowered cap. It is paid for but not used, and the request is sent again. */
  discarded?: true;
}

export interface FailureStep {
  type: 'failure';
  kind: FailureKind;
  message: string;
  billed: boolean;
}

/** A search is about to call an embedding model or a reranker. The call stays charged at its worst case. */
interface EmbeddingStep {
  type: 'embedding';
  epoch: number;
  model: string;
  tokens: number;
  usd: number | null;
}

export interface ToolOutcome<W extends Work = Work> {
  /** What the model reads. */
  output: string;
  /** The code of the error, if the output is one. */
  error?: string;
  shown?: Span[];
  /** The fields of the agent's work that it replaces. */
  work?: Partial<W>;
  finished?: true;
  /** It came from beyond the snapshot, so it may differ next time. */
  outside?: true;
  /** Ends the agent as failed. */
  stop?: Stop;
  /** A handoff packet, from which a fresh context goes on. */
  handoff?: string;
}

export interface ToolStep extends ToolOutcome {
  type: 'tool';
  name: string;
  /** What it was run with, where those of a reused reply named lines that have moved since. */
  arguments?: string;
}

/** The loop speaks: a reminder to finish, or the request for a handoff. */
export interface NudgeStep {
  type: 'nudge';
  text: string;
  /** Replaces the tools on offer for the rest of this context. */
  tools?: ToolSpec[];
}

/** Never stored: it is read in place of an entry that is missing or fails its checksum. Its conversation ends there. */
interface DamageStep {
  type: 'damage';
  key: string;
}

/** What one agent's calls came to. */
export interface Bill {
  /** Against the budget, where a lost call counts at its worst case. */
  charged: Spend;
  byModel: Record<string, Usage>;
  /** The journal's damaged entries. */
  damage?: string[];
}

/** A journal's last step, and its only one where rules sufficed and no model was asked. */
export interface ResultStep {
  type: 'result';
  result: Result;
  bill: Bill;
}

export type Step =
  OpenStep | ClaimStep | ReplyStep | FailureStep | ToolStep | NudgeStep | EmbeddingStep | ResultStep | DamageStep;
