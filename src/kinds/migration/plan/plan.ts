// The plan that a run works to, as its record has it.
import type { Manifest } from '../../../contracts/manifest.ts';
import type { RunRecord } from '../../../record/record.ts';
import { type MigrationPlaybook, migrationOf } from '../playbook.ts';
import { notesOf, type Plan, type PlanFields } from '../types.ts';

export function planOf(record: RunRecord): Plan {
  return notesOf(record, 'plan').at(-1) ?? { type: 'plan', units: [] };
}

/** The launch's playbook, with what the plan has set. */
export function playbookOf(record: RunRecord): MigrationPlaybook {
  return withFields(migrationOf(record.manifest), planOf(record).fields);
}

export function withFields(playbook: MigrationPlaybook, { guidance, ...fields }: PlanFields = {}): MigrationPlaybook {
  return { ...playbook, ...fields, ...(guidance && { goal: `${playbook.goal}\n${guidance}` }) };
}

/** With the files that rebases have brought, and without those that they have taken away. */
export function unitsOf(record: RunRecord): string[][] {
  return notesOf(record, 'rebase').reduce((units, { reopened = [], gone = [] }) => {
    const planned = new Set(units.flat());
    const removed = new Set(gone);
    const left = units.map((unit) => unit.filter((path) => !removed.has(path))).filter((unit) => unit.length > 0);
    return [...left, ...reopened.filter((path) => !planned.has(path)).map((path) => [path])];
  }, planOf(record).units);
}

export function unitsByPath(units: string[][]): Map<string, string[]> {
  return new Map(units.flatMap((unit) => unit.map((path) => [path, unit])));
}

export function whyUnplanned(manifest: Manifest): string {
  const { mends } = manifest.request;
  if (mends?.hasOutcomes) return `no confirmed finding in ${mends.run}`;
  return migrationOf(manifest).planned ? 'not in the plan' : "does not match the playbook's select";
}
