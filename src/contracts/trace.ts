import type { DroppedFinding, Finding } from './findings.ts';
import type { AssistantMessage, ModelRequest } from './model.ts';
import type { RunStatus } from './protocol/run-state.ts';
import type { ArtifactLink } from './report.ts';

/** One call to a model. */
export interface CallLine {
  /** The agent's id, a colon, and the call's number. */
  id: string;
  role: string;
  phase: string;
  model: string;
  at: string;
  /** `lost`: it was in flight when its host stopped. */
  outcome: 'answered' | 'reused' | 'failed' | 'in_flight' | 'lost';
  /** The run that paid for it, or why it failed. */
  detail?: string;
  inputTokens: number;
  outputTokens: number;
  estimated: boolean;
  durationMs: number | null;
  costUsd: number | null;
}

/** A call with what came of it. */
export interface CallTrace extends CallLine {
  text: string;
  /** `output` is absent for a tool that never ran. */
  tools: { name: string; arguments: string; output?: string }[];
}

export interface CallDetail extends CallLine {
  /** The hash that the journal recorded, and that `request` has been checked against. */
  requestHash: string;
  request: ModelRequest;
  reply: AssistantMessage | null;
}

export interface AgentTrace {
  agent: string;
  role: string;
  phase: string;
  /** What it had to do with the subject. */
  part: string;
  /** What it was given. */
  unit: string[];
  outcome: string;
  calls: CallTrace[];
}

export interface Explanation {
  run: string;
  id: string;
  subject: 'finding' | 'file' | 'action' | 'agent';
  title: string;
  facts: [label: string, value: string][];
  finding?: Finding | DroppedFinding;
  /** In plan order. */
  agents: AgentTrace[];
}

/** What a person needs in order to take a run over. */
export interface Handoff {
  run: string;
  status: RunStatus;
  goal: string;
  doneWhen: string[];
  base: { path: string; commit: string | null; tree: string };
  done: string[];
  failed: string[];
  decisions: string[];
  risks: string[];
  artifacts: ArtifactLink[];
  next: { command: string; purpose: string }[];
}
