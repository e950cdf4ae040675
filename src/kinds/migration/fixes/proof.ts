import { defuse } from '../../../agents/prompt.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import type { Delta } from '../../../contracts/migration.ts';
import { filterDelta } from '../../../workspace/editing/delta.ts';
import { isSourceName } from '../../../workspace/rules/languages.ts';
import { unmetConditions } from '../conditions.ts';
import { migrationOf, testsWholeProject } from '../playbook.ts';
import { UnitDraft } from '../tools/unit.ts';
import { Bench } from './bench.ts';
import { isTestCase } from './test-files.ts';
import { isPatch } from './tries.ts';
import type { FixerTask, Proof } from './types.ts';
import { whatIsUndone } from './undoing.ts';

/** A `fault` means that the fix cannot be accepted. A `weakness` means that its test proves nothing. */
export type Trial = { fault: string; fingerprint: string } | { weakness: string } | { proof: Proof };

const OVERTAKEN = 'an earlier fix of this run has replaced its code';

export async function tryFix(context: RunContext, task: FixerTask, edits: Delta, signal: AbortSignal): Promise<Trial> {
  const unit = await UnitDraft.of(context, task, edits);
  const present = Object.keys(edits).filter((path) => unit.draft.file(path));
  const bench = new Bench(context, task, unit, signal);
  if (Object.keys(edits).length === 0)
    return task.isOvertaken ? { proof: { lacking: OVERTAKEN } } : faultOf('Nothing was changed.');
  const own = present.filter((path) => !isPatch(task.finding, path));
  const tests = own.some(isTestCase) ? own.filter(isTestCase) : own.filter(isSourceName);
  const hasPatch = Object.keys(edits).some((path) => isPatch(task.finding, path));
  const unmet = await unmetConditions(
    unit.draft,
    task.sources.filter((path) => unit.draft.file(path)),
    migrationOf(context.manifest),
  );
  if (unmet[0]) return faultOf(unmet.map(({ message }) => message).join('\n'));
  const [untouched, base] = [await context.workspace.draft(unit.untouched), await context.workspace.draft(unit.base)];
  const undone = await whatIsUndone(Object.keys(edits), untouched, base, unit.draft);
  if (undone) return faultOf(defuse(undone));
  const testEdits = filterDelta(edits, (path) => !isPatch(task.finding, path));
  if (tests.length === 0) {
    if (!hasPatch) return faultOf('No source was changed.');
    const fault =
      (await bench.faultInSource(present)) ??
      (testsWholeProject(task) ? await bench.faultInCount([], testEdits) : await bench.faultInOtherTests([], present));
    return fault ?? { proof: { lacking: 'no test was written' } };
  }

  const fault = (await bench.faultWith(tests)) ?? (await bench.faultInCount(tests, testEdits));
  if (fault) return fault;
  const shown = await bench.show(tests, testEdits);
  if ('weakness' in shown) return hasPatch ? shown : faultOf(`No source was changed. ${shown.weakness}`);
  return (await bench.faultInOtherTests(tests)) ?? shown;
}

function faultOf(fault: string): Trial {
  return { fault, fingerprint: fault };
}
