import type { LeadTask, LeadWork, ReportingWork, Task, Work } from '../../contracts/agent.ts';
import type { Evidence, Finding, Severity, Survey, Verdict } from '../../contracts/findings.ts';
import type { Ref, Span } from '../../contracts/snapshot.ts';
import { type Entry, entriesOf, isDone, type Ledger } from '../../record/ledger.ts';
import type { Lens } from './lenses.ts';

export interface AuditorTask extends Task {
  role: 'auditor';
  spans: Span[];
  candidates: Finding[];
  /** A stored `Survey`. */
  survey?: Ref;
  /** Its unit is the whole program, so it also has the checks of the whole repository. */
  isWhole?: true;
  /** Set in the later passes of a deep audit. */
  lens?: Lens | 'variants';
  /** What earlier passes found in its unit, a line each. */
  known?: string[];
}

export interface VerifierTask extends Task {
  role: 'verifier';
  findings: Finding[];
  survey?: Ref;
  /** All of a program that one auditor was shown whole. */
  program?: Span[];
  /** Findings that others judge, and that may have the same cause as one of these. */
  alike?: { id: string; line: string }[];
}

/** Its findings are a baseline's, with the quotes that still stand. */
export interface RecheckerTask extends Omit<VerifierTask, 'role'> {
  role: 'rechecker';
  /** By finding: the quotes that do not. */
  gone: Record<string, Evidence[]>;
  /** Where a finding's file is gone: the files that are new or have changed. */
  elsewhere?: string[];
}

export interface VerifierWork extends Work {
  verdicts: Record<string, Verdict>;
}

export interface SurveyorTask extends Task {
  role: 'surveyor';
  /** Which share of the entry points it has, counted from 0. */
  part?: [index: number, of: number];
  /** The surveys of the parts, of which it is to make one. */
  parts?: Survey[];
}

export interface SurveyorWork extends Work {
  facts: Survey['facts'];
}

export interface AuditLeadWork extends LeadWork {
  merged?: { id: string; into: string }[];
  rerated?: { id: string; severity: Severity; reason: string }[];
  closed?: { id: string; question: string; answer: string }[];
}

export const auditorsOf = (ledger: Ledger) => entriesOf<AuditorTask, ReportingWork>(ledger, 'auditor');
export const verifiersOf = (ledger: Ledger) => entriesOf<VerifierTask, VerifierWork>(ledger, 'verifier');
export const recheckersOf = (ledger: Ledger) => entriesOf<RecheckerTask, VerifierWork>(ledger, 'rechecker');
export const surveyorsOf = (ledger: Ledger) => entriesOf<SurveyorTask, SurveyorWork>(ledger, 'surveyor');

/** The auditors that answer for their units, as against those of later passes. */
export const ownersOf = (ledger: Ledger) => auditorsOf(ledger).filter(({ task }) => !task.lens);

export const decisionsOf = (ledger: Ledger) => entriesOf<LeadTask, AuditLeadWork>(ledger, 'lead').filter(isDone);

/** Why the last of these agents to fail did so. */
export function lastFailureOf(entries: readonly Entry[]): string | undefined {
  return entries.findLast(({ result }) => result?.stop)?.result?.stop?.message;
}
