import type { ReportingWork, Task, Work } from '../../contracts/agent.ts';
import type { Finding, Verdict } from '../../contracts/findings.ts';
import type { Span } from '../../contracts/snapshot.ts';
import { entriesOf, type Ledger } from '../../record/ledger.ts';

export interface AuditorTask extends Task {
  role: 'auditor';
  spans: Span[];
  candidates: Finding[];
}

export interface VerifierTask extends Task {
  role: 'verifier';
  findings: Finding[];
}

export interface VerifierWork extends Work {
  verdicts: Record<string, Verdict>;
}

export const auditorsOf = (ledger: Ledger) => entriesOf<AuditorTask, ReportingWork>(ledger, 'auditor');
export const verifiersOf = (ledger: Ledger) => entriesOf<VerifierTask, VerifierWork>(ledger, 'verifier');
