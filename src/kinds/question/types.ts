import type { LeadTask, LeadWork, ReportingWork, ResearcherTask } from '../../contracts/agent.ts';
import type { RunPlaybook } from '../../contracts/manifest.ts';
import type { AnswerClaim, AskMode } from '../../contracts/question.ts';

/** Stands for the playbook of a question, which is its `goal`. */
export interface QuestionPlaybook extends RunPlaybook {
  kind: 'question';
  goal: string;
  /** Absent where the size of the corpus is to decide. */
  mode?: AskMode;
  /** The names of the models that each answer by themselves. */
  panel?: string[];
}

export interface InquiryTask extends ResearcherTask {
  /** Says nothing, but is part of the names of stored agents. */
  inquiry: true;
  /** The queries of earlier rounds. */
  tried?: string[];
}

export interface InquiryWork extends ReportingWork {
  queries?: string[];
  /** Why a search went without its embedding model or its reranker. */
  searchFaults?: string[];
}

export interface AnswerTask extends LeadTask {
  inquiry: 'split' | 'answer';
}

export interface AnswerWork extends LeadWork {
  answer?: { answered?: boolean; claims: AnswerClaim[] };
}
