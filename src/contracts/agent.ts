import type { DroppedFinding, Evidence, Finding, OpenQuestion } from './findings.ts';
import type { Lesson } from './memory.ts';
import type { ArtifactLink } from './report.ts';
import type { Ref, Span } from './snapshot.ts';

/** One of several models that are given the same task. */
export interface Panelist {
  index: number;
  /** Of the whole panel. */
  names: string[];
}

/** One question, such as a follow-up of the lead's. */
export interface ResearcherTask extends Task {
  role: 'researcher';
  question: string;
  /** Where to start. */
  spans: Span[];
  /** Set where the question is a check that is asked once, of the whole repository. */
  check?: string;
  settles?: string[];
  /** A stored `Survey`. */
  survey?: Ref;
}

export interface LeadTask extends Task {
  role: 'lead';
  /** From a user's workflow. */
  instruction?: string;
  /** A stored `Digest`. */
  digest: Ref;
  /** How many follow-ups it may ask for; none in the last round. */
  followUps: number;
  /** Its summary in the round before. */
  earlier?: string;
}

/** What one agent is asked to do. Its JSON names the agent, so a stored role's keys keep their order. */
export interface Task {
  role: string;
  panelist?: Panelist;
}

/** A task with the id of the agent that does it, which also names its journal. */
export type Assignment<T extends Task = Task> = T & { agent: string };

/** The results so far, as the lead gets to see them. */
export interface Digest {
  findings: Finding[];
  openQuestions: OpenQuestion[];
  followUps: { question: string; answer: string }[];
  /** Coverage, gaps and the like, a sentence each. */
  facts: string[];
}

export interface FollowUp {
  question: string;
  paths: string[];
  /** The ids of the open questions that its answer will close. */
  settles: string[];
}

interface SetAside {
  id: string;
  reason: string;
}

/** What any agent has made so far; a role adds its own fields. Only tools change it, so all of it has been checked. */
export interface Work {
  summary: string;
  openQuestions: OpenQuestion[];
  artifacts: ArtifactLink[];
  skipped: { path: string; reason: string }[];
  /** What it decided in earlier contexts. */
  decisions: string[];
  /** Set where it stopped only to be started again later, which is no failure. */
  isDeferred?: true;
}

/** Of the roles that report findings. */
export interface ReportingWork extends Work {
  findings: Finding[];
  /** Its own findings whose evidence did not hold. */
  unproven: DroppedFinding[];
  /** Rule matches that it judged not worth reporting. */
  dismissed: SetAside[];
  lessons?: Lesson[];
}

export interface LeadWork extends Work {
  followUps: FollowUp[];
  priorities: string[];
  dismissed: SetAside[];
  /** The side effects that it wants. */
  requests: { kind: string; args: Record<string, unknown> }[];
}

type StopCause =
  'steps' | 'time' | 'tokens' | 'repetition' | 'no_finish' | 'not_done' | 'refusal' | 'overflow' | 'provider';

export interface Stop {
  cause: StopCause;
  message: string;
}

/** What an agent returns. A failed one keeps the work that it had done. */
export type Result<W extends Work = Work> = W & {
  status: 'done' | 'failed';
  stop?: Stop;
  evidence: Evidence[];
  /** What it was shown, as counted by code. */
  scopeCovered: Span[];
};
