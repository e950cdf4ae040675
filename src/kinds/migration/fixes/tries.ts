// Where each finding stands, from the record alone.
import { groupBy } from '../../../contracts/collections.ts';
import type { Finding } from '../../../contracts/findings.ts';
import type { Manifest } from '../../../contracts/manifest.ts';
import type { Delta } from '../../../contracts/migration.ts';
import type { RunRecord } from '../../../record/record.ts';
import { shortHash } from '../../../store/artifacts.ts';
import { migrationOf } from '../playbook.ts';
import { rebasesOf, revisionNotes, type TakenOut } from '../revisions.ts';
import { belongsToTests } from './test-files.ts';
import { type FixerEntry, type FixVerifierEntry, fixersOf, fixVerifiersOf } from './types.ts';

/** Whether the units are findings. With no model, or a playbook that renames files, they are the findings' files. */
export function provesFixes(manifest: Manifest): boolean {
  return Boolean(manifest.request.mends?.hasOutcomes && manifest.models) && migrationOf(manifest).rename.length === 0;
}

/** The file of a finding's own site is source, whatever its name. */
export function isPatch({ evidence, sites = [] }: Finding, path: string): boolean {
  return !belongsToTests(path) || [...evidence.slice(0, 1), ...sites].some((site) => site.path === path);
}

export class Tries {
  readonly generation: number;
  private readonly fixers: Map<string, FixerEntry[]>;
  private readonly verifiers: Map<string, FixVerifierEntry[]>;

  constructor(
    record: RunRecord,
    private readonly takenOut: ReadonlyMap<string, TakenOut>,
  ) {
    this.generation = revisionNotes(record.actions).length + rebasesOf(record).length;
    this.fixers = groupBy(fixersOf(record.ledger), ({ task }) => task.finding.id);
    this.verifiers = groupBy(fixVerifiersOf(record.ledger), ({ task }) => task.patch);
  }

  /** Oldest first. */
  of({ id }: Pick<Finding, 'id'>): FixerEntry[] {
    return this.fixers.get(id) ?? [];
  }

  verifiersOf(fixer: FixerEntry): FixVerifierEntry[] {
    return this.verifiers.get(patchName(fixer)) ?? [];
  }

  judgementOf(fixer: FixerEntry): FixVerifierEntry['result'] {
    return this.verifiersOf(fixer).findLast(({ result }) => result?.verdict)?.result;
  }

  /** Where a test has shown it, a verifier must find a way around. Where none has, the verifier must agree. */
  isUpheld(fixer: FixerEntry): boolean {
    const { verdict, doubtsTest } = (fixer.result?.status === 'done' && this.judgementOf(fixer)) || {};
    return verdict === 'confirmed' || (verdict === 'unsure' && !doubtsTest && 'tests' in (fixer.result?.proof ?? {}));
  }

  /** Whether the approver has taken any of its patch out. */
  isTakenOut({ task, result }: FixerEntry): boolean {
    const paths = Object.keys(result?.edits ?? {}).filter((path) => isPatch(task.finding, path));
    return paths.some((path) => (this.takenOut.get(path)?.notes ?? -1) >= task.notes.length);
  }

  /** The agents whose edits belong in the result. */
  get upheld(): Set<string> {
    const latest = [...this.fixers.values()].flatMap((tries) => tries.slice(-1));
    const current = latest.filter((fixer) => fixer.task.generation === this.generation && !this.isTakenOut(fixer));
    return new Set(current.filter((fixer) => this.isUpheld(fixer)).map(({ task }) => task.agent));
  }
}

export function patchName({ task, result }: FixerEntry): string {
  const contents = (edits: Delta = {}) => Object.entries(edits).map(([path, { is }]) => [path, is]);
  return shortHash(
    [task.finding.id, contents(result?.edits), task.isOvertaken && task.base, 'tests' in (result?.proof ?? {})],
    20,
  );
}
