import { counted } from '../../../contracts/collections.ts';
import type { Finding } from '../../../contracts/findings.ts';
import type { Fix } from '../../../contracts/report.ts';
import type { RunRecord } from '../../../record/record.ts';
import { currentFinalTest } from '../result/tests.ts';
import type { Stack } from '../stack.ts';
import { hasPassed } from '../verdict.ts';
import { provesFixes } from './tries.ts';

type Outcome = Pick<Fix, 'outcome' | 'reason' | 'test'>;

const notFixed = (reason: string): Outcome => ({ outcome: 'not_fixed', reason });

/** An outcome for every finding that the run was given. Undefined for other runs. */
export function fixesOf(record: RunRecord, stack: Stack): Fix[] | undefined {
  const { findings, hasOutcomes } = record.manifest.request.mends ?? {};
  if (!hasOutcomes) return undefined;
  return findings?.map((finding) => {
    const { id, title, severity, owners } = finding;
    return {
      finding: id,
      title,
      severity,
      owners,
      ...(provesFixes(record.manifest) ? outcomeOf(record, stack, finding) : unproven(stack, finding)),
    };
  });
}

export function fixGaps(fixes: Fix[] = []): string[] {
  const { length } = fixes.filter(({ outcome }) => outcome === 'not_fixed');
  return length > 0 ? [`${counted(length, 'finding')} not fixed.`] : [];
}

function outcomeOf(record: RunRecord, stack: Stack, finding: Finding): Outcome {
  const { tries } = stack;
  const last = tries.of(finding).at(-1);
  if (!last?.result) return notFixed('not reached yet');
  const { task, result } = last;
  const moved =
    task.gone.length > 0 && !task.isOvertaken ? 'The code that it cited is not at HEAD as it was audited, and ' : '';
  if (result.stop) return notFixed(moved + result.stop.message);
  if (tries.isTakenOut(last)) return notFixed('left out by the approver');
  const judgement = tries.judgementOf(last);
  if (!judgement)
    return notFixed(
      `no verifier has read the patch: ${tries.verifiersOf(last).at(-1)?.result?.stop?.message ?? 'not reached yet'}`,
    );
  if (judgement.verdict === 'refuted') return notFixed(`a verifier found a way around the patch: ${judgement.summary}`);
  if (!tries.isUpheld(last))
    return notFixed(`no test shows that the patch holds, and the verifier is unsure: ${judgement.summary}`);
  const final = currentFinalTest(record, stack);
  if (stack.leftOut.has(task.agent)) return notFixed('left out, because the final test fails with it');
  if (!stack.result.layers.some((layer) => layer.task.agent === task.agent))
    return notFixed('its patch does not fit on the other fixes');
  if (task.isOvertaken && !task.files.some((path) => stack.changedPaths.has(path)))
    return notFixed('the fix that had closed it was left out');
  if (final && !hasPassed(final)) return notFixed('its patch held alone, but the final test fails');

  const { proof = { lacking: '' } } = result;
  const verifier = `The verifier ${judgement.verdict === 'unsure' ? 'is unsure' : 'agrees'}: ${judgement.summary}`;
  if ('lacking' in proof)
    return { outcome: 'fixed', reason: `No test shows it: ${proof.lacking.replace(/\.$/, '')}. ${verifier}` };
  const [test] = proof.tests;
  if (judgement.doubtsTest)
    return {
      outcome: 'fixed',
      reason: `The verifier doubts that ${test} shows the flaw, but agrees that it is gone: ${judgement.summary}`,
    };
  const reason = `${test} fails without the patch, and passes with it. ${verifier}`;
  if (test && stack.takenOut.has(test))
    return { outcome: 'proven', reason: `The approver left its test out. ${reason}` };
  return { outcome: 'proven', reason, test };
}

function unproven({ changedPaths }: Stack, { evidence }: Finding): Outcome {
  return notFixed(
    changedPaths.has(evidence[0]?.path ?? '')
      ? 'its file was changed, but no test or verifier has shown that the flaw is gone. An audit with --baseline can'
      : 'its file was not changed',
  );
}
