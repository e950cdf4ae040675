import { expect, test } from 'vitest';
import { brokenPromises, outcomeOf } from '../../bench/chaos/promises.mjs';
import { audit } from '../../bench/chaos/works/audit.mjs';
import { tempRepository } from '../support/repository.ts';

const answered = (turn, at, sender = 'first') => ({ agent: 'a', sender, turn, at, answeredAt: at + 5 });

/** The records of an audit that kept every promise, for a test to spoil. */
async function keptRun() {
  const evidence = [{ path: 'a.js', startLine: 1, quote: 'eval(input)' }];
  const report = {
    status: 'complete',
    gaps: [],
    findings: [{ id: 'f1', status: 'confirmed', evidence, sources: [] }],
    dropped: [{ by: 'evidence' }],
    coverage: { files: [{ path: 'a.js', status: 'reviewed' }] },
    actions: [{ kind: 'create_issue', status: 'done' }],
  };
  const replay = { code: 0, stdout: '', stderr: '' };
  const stage = {
    work: audit,
    repository: tempRepository({ 'a.js': 'eval(input);\n' }),
    complaints: [],
    gitHub: { issues: [{ title: 'Fix it' }] },
    model: { surprises: [], calls: [answered(0, 10), answered(1, 20)], seen: new Set(['a survey']), overspent: 0 },
    losses: [],
    outages: [],
    damage: [],
    hasMetBudget: true,
    muster: () => ({ ended: replay }),
  };
  const undisturbed = structuredClone(await outcomeOf(stage, report));
  return { stage, report, replay, check: () => brokenPromises(stage, report, undisturbed) };
}

test.each([
  ['was in flight in a lost process', 1, { losses: [{ key: 'first', from: 26, to: 27 }] }, true],
  ['had no process lost', 1, {}, false],
  ['was in flight in another process', 1, { losses: [{ key: 'other', from: 26, to: 27 }] }, false],
  ['its process had gone on from', 0, { losses: [{ key: 'first', from: 26, to: 27 }] }, false],
  ['its process had had time to save', 1, { losses: [{ key: 'first', from: 5000, to: 5001 }] }, false],
  [
    'could not be saved before its process was lost',
    1,
    { losses: [{ key: 'first', from: 5000, to: 5001 }], outages: [{ from: 22, to: 6000 }] },
    true,
  ],
  ['was in a damaged journal', 0, { damage: [{ agent: 'a', at: 30 }] }, true],
])('a repeat of a call that %s, of turn %i', async (_, turn, events, isExcused) => {
  const { stage, check } = await keptRun();
  Object.assign(stage, events);
  stage.model.calls.push(answered(turn, 9000, 'second'));

  expect(await check()).toEqual(isExcused ? [] : [`Turn ${turn} of a was paid twice.`]);
});

test.each([
  ['The run is paused', ({ report }) => Object.assign(report, { status: 'paused' })],
  ['never came to a survey', ({ stage }) => stage.model.seen.clear()],
  ['A quote is not in a.js', ({ report }) => Object.assign(report.findings[0].evidence[0], { quote: 'exec' })],
  ['The false quote was not dropped', ({ report }) => report.dropped.pop()],
  ['never stopped at its budget', ({ stage }) => Object.assign(stage, { hasMetBudget: false })],
  ['The result differs', ({ report }) => report.findings.pop()],
  ['The coverage differs', ({ report }) => report.coverage.files.pop()],
  ['The issues are', ({ stage }) => stage.gitHub.issues.push({ title: 'Fix it' })],
  ['The budget was exceeded', ({ stage }) => Object.assign(stage.model, { overspent: 1 })],
  ['does not replay', ({ replay }) => Object.assign(replay, { code: 1 })],
])('the checks of a chaos run can say "%s"', async (message, spoil) => {
  const run = await keptRun();
  spoil(run);

  expect(await run.check()).toContainEqual(expect.stringContaining(message));
});
