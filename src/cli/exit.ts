import { isAtLeast } from '../contracts/choices.ts';
import type { Severity } from '../contracts/findings.ts';
import type { RunStatus } from '../contracts/protocol/run-state.ts';
import type { Report } from '../contracts/report.ts';

export const Exit = { complete: 0, findings: 1, mismatch: 1, badUsage: 2, incomplete: 3, waiting: 4 } as const;

function exitOfStatus(status: RunStatus): number {
  if (status === 'complete') return Exit.complete;
  return status === 'waiting' ? Exit.waiting : Exit.incomplete;
}

export function exitOfReport({ status, findings }: Report, failOn: Severity | undefined): number {
  if (status !== 'complete' || !failOn) return exitOfStatus(status);
  const fails = findings.some(({ fate, severity }) => fate !== 'persisting' && isAtLeast(severity, failOn));
  return fails ? Exit.findings : Exit.complete;
}
