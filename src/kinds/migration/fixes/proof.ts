import { defuse } from '../../../agents/prompt.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import type { Delta } from '../../../contracts/migration.ts';
import { filterDelta } from '../../../workspace/editing/delta.ts';
import { isSourceName } from '../../../workspace/rules/languages.ts';
import { unmetConditions } from '../conditions.ts';
import { migrationOf, testsWholeProject } from '../playbook.ts';
import { UnitDraft } from '../units/draft.ts';
import { isTestCase } from './test-files.ts';
import { FixTester } from './tester.ts';
import { isPatch } from './tries.ts';
import type { FixerTask, Proof } from './types.ts';
import { whatIsUndone } from './undoing.ts';

/** A `fault` means that the fix cannot be accepted. A `weakness` means that its test proves nothing. */
export type FixTrial = { fault: string; fingerprint: string } | { weakness: string } | { proof: Proof };

const OVERTAKEN = 'an earlier fix of this run has replaced its code';

export async function tryFix(
  context: RunContext,
  task: FixerTask,
  edits: Delta,
  signal: AbortSignal,
): Promise<FixTrial> {
  if (Object.keys(edits).length === 0)
    return task.isOvertaken ? { proof: { lacking: OVERTAKEN } } : faultOf('Nothing was changed.');
  const unit = await UnitDraft.of(context, task, edits);
  const broken = await brokenRule(context, task, unit, Object.keys(edits));
  if (broken) return faultOf(broken);

  const tester = new FixTester(context, task, unit, signal);
  const present = Object.keys(edits).filter((path) => unit.draft.file(path));
  const own = present.filter((path) => !isPatch(task.finding, path));
  const tests = own.some(isTestCase) ? own.filter(isTestCase) : own.filter(isSourceName);
  const hasPatch = Object.keys(edits).some((path) => isPatch(task.finding, path));
  const testEdits = filterDelta(edits, (path) => !isPatch(task.finding, path));
  if (tests.length === 0) {
    if (!hasPatch) return faultOf('No source was changed.');
    const fault =
      (await tester.faultInSource(present)) ??
      (testsWholeProject(task)
        ? await tester.faultInCount([], testEdits)
        : await tester.faultInOtherTests([], present));
    return fault ?? { proof: { lacking: 'no test was written' } };
  }

  const fault = (await tester.faultWith(tests)) ?? (await tester.faultInCount(tests, testEdits));
  if (fault) return fault;
  const shown = await tester.prove(tests, testEdits);
  if ('weakness' in shown) return hasPatch ? shown : faultOf(`No source was changed. ${shown.weakness}`);
  return (await tester.faultInOtherTests(tests)) ?? shown;
}

/** What is wrong with the edits that takes no test to tell. */
async function brokenRule(
  { manifest, workspace }: RunContext,
  task: FixerTask,
  unit: UnitDraft,
  edited: string[],
): Promise<string | undefined> {
  const sources = task.sources.filter((path) => unit.draft.file(path));
  const unmet = await unmetConditions(unit.draft, sources, migrationOf(manifest));
  if (unmet.length > 0) return unmet.map(({ message }) => message).join('\n');
  const untouched = await workspace.draft(unit.untouched);
  const undone = await whatIsUndone(edited, untouched, await workspace.draft(unit.base), unit.draft);
  return undone && defuse(undone);
}

function faultOf(fault: string): FixTrial {
  return { fault, fingerprint: fault };
}
