import { expect, test } from 'vitest';
import { formats, renderTerminal } from '../support/formats.ts';
import { cleanReport, finding } from './samples.ts';

test.each([formats.md, formats.html])('an answer gives its question, and no note as a defect: %o', (render) => {
  const research = { subQuestions: [], queries: [], sources: [], exclusions: [] };
  const answer = { question: 'Why is it\nslow', mode: 'single', research, answered: true, claims: [] };
  const text = render(cleanReport({ kind: 'question', answer, findings: [finding({ title: 'A mere note' })] }));
  expect(text).toContain('Why is it slow');
  expect(text).not.toContain('A mere note');
});

test('a workflow with no findings has no empty outcome in Markdown', () => {
  expect(formats.md(cleanReport({ kind: 'workflow' }))).not.toContain('****');
});

test("a workflow's output keeps its lines in HTML, and stays text", () => {
  expect(formats.html(cleanReport({ kind: 'workflow', output: ['<b>'] }))).toContain('[\n  &#34;&#60;b&#62;&#34;\n]');
});

const asText = (report) => renderTerminal(report, { color: false, width: 100 });

test.each([formats.md, formats.html, asText])(
  'an action that nobody decided is withdrawn, not failed: %o',
  (render) => {
    const action = { id: 'a1', digest: 'd', kind: 'create_branch', title: 'Create it', status: 'failed' };
    const decision = { decision: 'approve', by: 'me', at: 'noon', note: '' };
    const wordFor = (more) =>
      /withdrawn|failed/.exec(render(cleanReport({ actions: [{ ...action, ...more }] })).split('Actions')[1])[0];
    expect([wordFor({}), wordFor({ decision })]).toEqual(['withdrawn', 'failed']);
  },
);
