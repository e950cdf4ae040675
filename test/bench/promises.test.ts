import { expect, test } from 'vitest';
import { brokenPromises, outcomeOf } from '../../bench/chaos/promises.mjs';
import { works } from '../../bench/chaos/work.mjs';
import { tempRepository } from '../support/repository.ts';

const answered = (turn, at) => ({ agent: 'a', turn, at, isAnswered: true });

/** The records of an audit that kept every promise, for a test to spoil. */
function keptRun() {
  const evidence = [{ path: 'a.js', startLine: 1, quote: 'eval(input)' }];
  const report = {
    kind: 'audit',
    status: 'complete',
    gaps: [],
    findings: [{ id: 'f1', status: 'confirmed', evidence }],
    dropped: [{ by: 'evidence' }],
    coverage: { files: [{ path: 'a.js', status: 'reviewed' }] },
    actions: [{ kind: 'create_issue', status: 'done' }],
  };
  const replay = { code: 0, stdout: '', stderr: '' };
  const stage = {
    work: works.audit,
    repository: tempRepository({ 'a.js': 'eval(input);\n' }),
    complaints: [],
    approvals: [{ title: 'Fix it', at: 50 }],
    gitHub: { issues: [{ title: 'Fix it', at: 60 }] },
    model: { calls: [answered(0, 10), answered(1, 20)], overspent: 0 },
    losses: [],
    hasMetBudget: true,
    muster: () => ({ ended: replay }),
  };
  const undisturbed = structuredClone(outcomeOf(stage, report));
  return { stage, report, replay, check: () => brokenPromises(stage, report, undisturbed) };
}

test('a call that was in flight when a process was lost may come again', async () => {
  const { stage, check } = keptRun();
  stage.losses.push({ from: 25, to: 26 });
  stage.model.calls.push(answered(1, 30));

  expect(await check()).toEqual([]);
});

test.each([
  ['The run is paused', ({ report }) => Object.assign(report, { status: 'paused' })],
  ['A quote is not in a.js', ({ report }) => Object.assign(report.findings[0].evidence[0], { quote: 'exec' })],
  ['The false quote was not dropped', ({ report }) => report.dropped.pop()],
  ['never stopped at its budget', ({ stage }) => Object.assign(stage, { hasMetBudget: false })],
  ['The result differs', ({ report }) => report.findings.pop()],
  ['The coverage differs', ({ report }) => report.coverage.files.pop()],
  ['had no approval', ({ stage }) => Object.assign(stage.approvals[0], { at: 70 })],
  ['had 2 effects', ({ stage }) => stage.gitHub.issues.push({ title: 'Fix it', at: 70 })],
  ['Turn 1 of a was paid twice', ({ stage }) => stage.model.calls.push(answered(1, 30))],
  [
    'Turn 0 of a was paid twice',
    ({ stage }) => {
      stage.losses.push({ from: 25, to: 26 });
      stage.model.calls.push(answered(0, 30));
    },
  ],
  ['The budget was exceeded', ({ stage }) => Object.assign(stage.model, { overspent: 1 })],
  ['does not replay', ({ replay }) => Object.assign(replay, { code: 1 })],
])('the checks of a chaos run can say "%s"', async (message, spoil) => {
  const run = keptRun();
  spoil(run);

  expect(await run.check()).toContainEqual(expect.stringContaining(message));
});
