import type { Task } from '../../contracts/agent.ts';
import type { Evidence, Severity } from '../../contracts/findings.ts';
import type { RunPlaybook } from '../../contracts/manifest.ts';
import type { Capability } from '../../contracts/model.ts';
import type { Ref, Span } from '../../contracts/snapshot.ts';

/** What a workflow asks of one subagent. */
export interface SubagentRequest {
  task: string;
  files: string[];
  capability?: Capability;
  /** The JSON Schema of each finding's `data`. */
  schema?: Record<string, unknown>;
}

export interface SubagentFinding<Data = undefined> {
  id: string;
  title: string;
  explanation: string;
  severity: Severity;
  evidence: Evidence[];
  data: Data;
}

/** A failure is a value: it keeps what had been found, and says why it stopped. */
export interface SubagentResult<Data = undefined> {
  status: 'done' | 'failed';
  /** Why it failed. */
  error?: string;
  summary: string;
  findings: SubagentFinding<Data>[];
  evidence: Evidence[];
  scopeCovered: Span[];
  openQuestions: string[];
  artifacts: { ref: Ref; name: string }[];
}

export interface LeadDecision {
  status: 'done' | 'failed';
  summary: string;
  followUps: { question: string; paths: string[] }[];
  /** The ids of the findings that matter most. */
  priorities: string[];
}

export interface Page<T> {
  items: T[];
  /** Where the next one starts; null after the last. */
  next: number | null;
}

/** Stands for the playbook of a run whose phases a user wrote. */
export interface WorkflowPlaybook extends RunPlaybook {
  kind: 'workflow';
  input: unknown;
}

export interface SubagentTask extends SubagentRequest, Task {
  role: 'subagent';
}
