import { expect, test } from 'vitest';
import { runLoop } from '../../src/agents/loop.ts';
import { planResearchers } from '../../src/agents/planning/lead.ts';
import { fence } from '../../src/agents/prompt.ts';
import { Path } from '../../src/agents/tools/read-file.ts';
import { submitResult, withQuestions } from '../../src/agents/tools/submit-result.ts';
import { Transcript } from '../../src/agents/transcript.ts';
import { auditor } from '../../src/kinds/audit/roles/auditor.ts';
import { migrator } from '../../src/kinds/migration/roles/migrator.ts';
import { openQuestion, openQuestionsOf, researchAnswers } from '../../src/record/questions.ts';

/** The outcomes that a migrator gets, whose every reply is an edit and a submission. */
async function outcomesOf(editOutcomes) {
  const model = { contextTokens: 100_000, maxOutputTokens: 1000 };
  const transcript = new Transcript({ model, brief: '', shown: [] }, { system: '', tools: [] });
  const calls = ['edit_file', 'submit_result'].map((name) => ({ name, arguments: '{}' }));
  const usage = { inputTokens: 1, outputTokens: 1 };
  const outcomes = [];
  await runLoop({
    role: migrator,
    transcript,
    signal: new AbortController().signal,
    record(step) {
      transcript.add(step);
      outcomes.push(step.error ?? step.output);
    },
    useTool: async ({ name }) => ({
      type: 'tool',
      name,
      ...(name === 'edit_file' ? editOutcomes.shift() : { output: 'accepted', finished: true }),
    }),
    askModel: async () =>
      transcript.add({ type: 'reply', message: { role: 'assistant', calls }, usage, durationMs: 0 }),
  });
  return outcomes;
}

test('a submission is not accepted in the same reply as an edit that failed', async () => {
  const [made, missed] = [{ output: 'edited' }, { output: 'No match.', error: 'no_match' }];

  expect(await outcomesOf([made])).toEqual(['edited', 'accepted']);
  expect(await outcomesOf([missed, made])).toEqual(['no_match', 'not_submitted', 'edited', 'accepted']);
});

test.each(['R&D/"a" <b>.js', 'a&amp;b\n.js', 'a&b;.js'])('the path %j can be copied from its file block', (path) => {
  const [, shown] = /path="([^"]*)"/.exec(fence('file', { path }, ''));

  expect(Path.parse(shown)).toBe(path);
});

test('a question that names no file is about the unit that it came from', () => {
  const askedOf = (path, paths) => {
    const context = { work: { openQuestions: [] }, task: {}, outline: auditor.outline({ spans: [{ path }] }) };
    return withQuestions(context, [{ question: 'Is this reachable?', paths }])[0];
  };

  expect([askedOf('a.js').paths, askedOf('a.js', ['c.js']).paths]).toEqual([['a.js'], ['c.js']]);
  expect(askedOf('a.js').id).not.toBe(askedOf('b.js').id);
});

const lines = ['eval(input);', 'eval(other);'];
const files = ['a.js', 'b.js'].map((path) => ({ path, lines: lines.length }));
const source = {
  files,
  file: (path) => files.find((file) => file.path === path),
  read: async () => ({ lines, secrets: [] }),
};

test.each([
  ['the same claim, corrected', [['a.js', 'made up']], ['a.js', lines[0]], 0],
  ['its namesake in another file', [['a.js', 'made up']], ['b.js', lines[0]], 1],
  [
    'its namesake that was accepted before',
    [
      ['a.js', 'made up'],
      ['a.js', lines[0]],
    ],
    ['a.js', lines[0]],
    1,
  ],
])('what is left of a claim that was sent back, after %s', async (_, first, second, left) => {
  const manifest = { request: { playbook: { kind: 'audit', checks: [{ id: 'eval', severity: 'high' }] } } };
  const submit = async (cited, work) => {
    const findings = cited.map(([path, quote]) => ({ check: 'eval', title: 'Eval', evidence: [{ path, quote }] }));
    return (
      await submitResult.run({ findings }, { source, manifest, task: { agent: 'x' }, outline: {}, work, uses: 0 })
    ).work;
  };
  const sentBack = await submit(first, { findings: [], unproven: [], dismissed: [], skipped: [], openQuestions: [] });

  expect(sentBack.unproven).toHaveLength(1);
  expect((await submit([second], sentBack)).unproven).toHaveLength(left);
});

test('the same words about two files are two questions, each with its own answer', () => {
  const question = 'Is this reachable?';
  const done = (task, result) => ({ task, result: { status: 'done', openQuestions: [], ...result } });
  const ledger = [
    done({ role: 'auditor' }, { openQuestions: files.map(({ path }) => openQuestion(question, [path], 'x')) }),
    done({ role: 'lead', followUps: 8 }, { followUps: files.map(({ path }) => ({ question, paths: [path] })) }),
  ];
  const researchers = planResearchers({ ledger, source }).map((task) => done(task));
  const openAfter = (count) =>
    openQuestionsOf(ledger, researchAnswers(researchers.slice(0, count))).flatMap(({ paths }) => paths);

  expect([0, 1, 2].map(openAfter)).toEqual([['a.js', 'b.js'], ['b.js'], []]);
});
