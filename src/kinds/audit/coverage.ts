import type { ReportingWork } from '../../contracts/agent.ts';
import type { EntryPointCoverage, FileCoverage } from '../../contracts/report.ts';
import type { SnapshotFile, Span } from '../../contracts/snapshot.ts';
import { bySpan, subtract } from '../../findings/spans.ts';
import type { Entry, Ledger } from '../../record/ledger.ts';
import { allAt, fileAt } from '../../workspace/file-list.ts';
import type { EntryPoint } from '../../workspace/index/code-index.ts';
import type { Scan } from './scan.ts';
import { type AuditorTask, auditorsOf } from './types.ts';

/** Which lines have been reviewed: shown to the auditor that was given them, which then gave a valid result. */
export class Coverage {
  private readonly reviewed: Span[];
  private readonly lastAuditor = new Map<string, Entry<AuditorTask, ReportingWork>>();

  constructor(ledger: Ledger) {
    const auditors = auditorsOf(ledger);
    this.reviewed = auditors.flatMap(reviewedBy).sort(bySpan);
    for (const entry of auditors) {
      for (const span of entry.task.spans) if (this.gapsIn(span).length > 0) this.lastAuditor.set(span.path, entry);
    }
  }

  gapsIn(span: Span): Span[] {
    return subtract(span, allAt(this.reviewed, span.path));
  }

  /** Whether an auditor was given lines of this file that no one has reviewed. */
  lacksLinesOf(path: string): boolean {
    return this.lastAuditor.has(path);
  }

  /** One whose handler was not reviewed has the status of the handler's file. `files` are in path order. */
  ofEntryPoints(entryPoints: EntryPoint[], files: FileCoverage[]): EntryPointCoverage[] {
    return entryPoints.map(({ name, path, startLine, handler }) => {
      const status =
        this.gapsIn(handler).length === 0 ? 'reviewed' : (fileAt(files, handler.path)?.status ?? 'excluded');
      return { name, path, line: startLine, status };
    });
  }

  of({ path, lines }: SnapshotFile): FileCoverage {
    const gaps = this.gapsIn({ path, startLine: 1, endLine: lines });
    if (gaps.length === 0) return { path, status: 'reviewed', reason: 'shown whole to an auditor that gave a result' };
    const result = this.lastAuditor.get(path)?.result;
    const skipped = result?.skipped.find((file) => file.path === path);
    const cause = result?.stop?.message ?? (skipped ? `the auditor skipped it: ${skipped.reason}` : 'not reached yet');
    if (!fileAt(this.reviewed, path)) return { path, status: result ? 'failed' : 'pending', reason: cause };
    const missing = gaps.map((gap) => `${gap.startLine}-${gap.endLine}`).join(', ');
    return { path, status: 'partial', reason: `lines ${missing} were not reviewed: ${cause}` };
  }
}

function reviewedBy({ task, result }: Entry<AuditorTask, ReportingWork>): Span[] {
  if (result?.status !== 'done') return [];
  return task.spans
    .filter((span) => !result.skipped.some(({ path }) => path === span.path))
    .flatMap((span) =>
      result.scopeCovered.includes(span) ? span : subtract(span, subtract(span, result.scopeCovered)),
    );
}

/** Coverage where rules ran alone. */
export function scannedFiles(files: readonly SnapshotFile[], scan: Scan | undefined): FileCoverage[] {
  const failures = new Map(scan?.failures.map((failure) => [failure.path, failure]));
  return files.map(({ path }) => {
    if (!scan) return { path, status: 'pending', reason: 'not reached yet' };
    const failure = failures.get(path);
    if (failure) return { path, status: 'partial', reason: `rule ${failure.rule}: ${failure.reason}` };
    return { path, status: 'scanned', reason: 'matched against rules; no model read it' };
  });
}
