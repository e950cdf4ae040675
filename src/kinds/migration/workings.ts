import type { ProofRecord, Workings } from '../../contracts/workings.ts';
import type { RunRecord } from '../../record/record.ts';
import { provesFixes, type Tries } from './fixes/tries.ts';
import { type FixerEntry, fixersOf } from './fixes/types.ts';
import { planOf, unitsOf } from './plan/plan.ts';
import { plannersOf } from './plan/planner.ts';
import { testsOf } from './result/tests.ts';
import { Stack } from './stack.ts';
import { notesOf } from './types.ts';

export async function workingsOf(record: RunRecord): Promise<Workings> {
  const { tries } = await Stack.of(record);
  return {
    plan: provesFixes(record.manifest) ? undefined : describePlan(record),
    tests: Object.fromEntries(notesOf(record, 'final test').map((final) => [final.changes, testsOf(final)])),
    proofs: Object.fromEntries(fixersOf(record.ledger).map((fixer) => [fixer.task.finding.id, proofOf(fixer, tries)])),
  };
}

function describePlan(record: RunRecord): Workings['plan'] {
  const { waits = [], remarks = [], passedOver = [], saved } = planOf(record);
  const summary = plannersOf(record).at(-1)?.result?.summary;
  return {
    units: unitsOf(record),
    waits,
    remarks: [
      ...(summary ? [`The planner: ${summary}`] : []),
      ...remarks,
      ...passedOver.map((path) => `Not in the plan: ${path}`),
    ],
    saved,
  };
}

function proofOf(fixer: FixerEntry, tries: Tries): ProofRecord {
  const { task, result } = fixer;
  const judgement = tries.judgementOf(fixer);
  return {
    failure: result?.proof && 'failure' in result.proof ? result.proof.failure : undefined,
    verdict: judgement?.verdict && { verdict: judgement.verdict, reason: judgement.summary },
    agents: [fixer, ...tries.verifiersOf(fixer)].map((entry) => entry.task.agent),
    base: task.base,
    edits: result?.edits ?? {},
  };
}
