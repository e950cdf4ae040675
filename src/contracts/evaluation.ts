import type { RunStatus } from './protocol/run-state.ts';
import type { Usage } from './report.ts';
import type { Span } from './snapshot.ts';

/** What is known about some lines: they hold a real flaw, or only look as if they did. */
export interface Label {
  path: string;
  /** Null for the whole file. */
  lines: { startLine: number; endLine: number } | null;
  /** A finding under any of these counts. */
  checks: string[];
  cwes: number[];
  real: boolean;
}

/** How one layer's findings stand against the labels. Each finding is in exactly one of the four counts. */
export interface Tally {
  real: number;
  /** Further findings of a real flaw that has been counted. */
  duplicates: number;
  decoys: number;
  unlabelled: number;
  /** Null where there is nothing to divide by. */
  recall: number | null;
  precision: number | null;
}

export interface LabelOutcome extends Span {
  /** The label's checks or CWEs, in words. */
  about: string;
  real: boolean;
  /** How far it got: `reported`, `dropped by verifier`, `not found`, `not shown`, `not asked`, and so on. */
  outcome: string;
}

/** One run's score, in the order of its layers. A layer that the run did not have is null. */
export interface Score {
  run: string;
  status: RunStatus;
  models: string[];
  /** Counts the labels that the run's playbook asks about. */
  labels: { real: number; decoys: number; notAsked: number };
  /** Real flaws whose lines were all shown to an auditor or a researcher. */
  shown: number | null;
  rules: Tally;
  discovery: Tally | null;
  /** Claims dropped because their evidence did not hold, and quotes in the report that do not hold. */
  falseQuotes: { dropped: number; reported: number };
  /** False findings refuted, real flaws refuted, and findings left with no verdict. */
  verifier: { gained: number; lost: number; unjudged: number } | null;
  reported: Tally;
  confirmed: Tally | null;
  usage: Usage;
  perTrueFinding: { tokens: number | null; usd: number | null };
  /** One for each label, in the file's order. */
  outcomes: LabelOutcome[];
  /** Reported findings that match no label: false, or flaws that the labels lack. */
  unlabelled: { id: string; place: string; check: string; title: string }[];
}

/** A question's score. A share is null where there is nothing to divide by. */
export interface AnswerScore {
  run: string;
  status: RunStatus;
  answered: boolean | null;
  /** Of the labelled passages, those shown whole; of the stretches of text shown, those that touch one. */
  retrieval: { recall: number | null; precision: number | null };
  faithfulness: {
    facts: number;
    inferences: number;
    /** Of the facts, those that quote a labelled passage; of the labelled passages, those that are quoted. */
    onLabels: number | null;
    labelsCited: number | null;
    falseQuotes: Score['falseQuotes'];
  };
  usage: Usage;
}

export interface Evaluation {
  format: 1;
  /** One for each audit. */
  scores: Score[];
  /** One for each question. */
  answers?: AnswerScore[];
}
