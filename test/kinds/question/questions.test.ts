import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Report } from '../../../src/contracts/report.ts';
import { honestModel, PLAYBOOK, playbookFile } from '../../support/audit.ts';
import { call, useMuster } from '../../support/muster.ts';
import { pdfOf } from '../../support/pdf.ts';
import { tempFolder, writeFiles } from '../../support/repository.ts';
import { startSearchServer } from '../../support/search-server.ts';

const setUp = useMuster();
const note = (title, path, quote) => ({ title, evidence: [{ path, quote }] });

test('a small corpus is given whole; facts carry checked quotes with their pages; eval scores retrieval apart', async () => {
  const sources = tempFolder({
    'terms.pdf': pdfOf(['Welcome.', 'Refunds take 30 days.']),
    'blank.pdf': pdfOf(['']),
    'hours.csv': 'day;opens\r\nMonday;9\r\n',
  });
  const { muster, model } = await setUp((request) => {
    if (request.role !== 'lead')
      return call('submit_result', {
        summary: '30 days.',
        findings: [note('It takes 30 days', 'terms.pdf', 'take 30 days')],
      });
    const basis = request.turn === 0 ? [] : request.brief.match(/F-\w+/g);
    const claims = [
      { text: 'Refunds take 30 days.', kind: 'fact', basis },
      { text: 'That is about a month.', kind: 'inference' },
    ];
    return call('submit_decision', { summary: 'About a month.', claims });
  });

  const { code, stdout } = await muster('ask', 'How long do refunds take?', sources);

  expect(code).toBe(0);
  expect(stdout).toMatch(
    /blank.pdf: not read: a PDF with no text.*Fact: Refunds take 30 days.\s+terms.pdf, page 2.*Inference: That is/s,
  );
  expect(model.requests[0].files.map(({ path }) => path)).toEqual(['hours.csv', 'terms.pdf']);
  expect(model.requests[2].toolOutputs[0]).toContain('has no basis');
  const labels = join(tempFolder({ 'labels.csv': 'path,lines,label\nterms.pdf,4,real\n' }), 'labels.csv');
  const [scored, replayed] = await Promise.all([
    muster('eval', 'last', '--labels', labels, '--json'),
    muster('replay', 'last', '--agents'),
  ]);
  expect(scored.json.answers).toMatchObject([
    { retrieval: { recall: 1, precision: 0.5 }, faithfulness: { facts: 1, onLabels: 1, falseQuotes: { reported: 0 } } },
  ]);
  expect(replayed.code).toBe(0);
});

test('a large corpus is split and searched, goes on only for a named gap, and may not say', async () => {
  const { baseUrl } = await startSearchServer();
  const { muster, model, env } = await setUp((request) => {
    if (request.role !== 'lead')
      return request.turn === 0
        ? call('ranked_search', { queries: ['cars'] })
        : call('submit_result', { summary: 'Nothing on price.' });
    if (request.brief.includes('Split the question'))
      return call('submit_decision', {
        summary: 'Two parts.',
        followUps: [{ question: 'Which cars?' }, { question: 'What price?' }],
      });
    const followUps = [{ question: 'Any price list?', gap: 'No price was seen.' }, { question: 'Anything else?' }];
    return call('submit_decision', { summary: 'The sources do not say.', answered: false, followUps });
  });
  const providers = { vectors: { baseUrl } };
  writeFiles(env.MUSTER_HOME, { 'config.yaml': JSON.stringify({ providers, models: { embed: 'vectors/small' } }) });
  const filler = Array.from({ length: 100 }, (_, n) => [`bread-${n}.md`, `Loaf ${n} is baked daily.\n`.repeat(140)]);

  const { code, json: report } = await muster(
    'ask',
    'What does a car cost?',
    tempFolder({ ...Object.fromEntries(filler), 'z.md': 'We sell automobiles.\n' }),
    '--json',
  );

  expect(code).toBe(0);
  expect(Report.parse(report).answer).toMatchObject({
    mode: 'subagents',
    answered: false,
    claims: [],
    research: { queries: ['cars'] },
  });
  expect(report.answer.research.subQuestions.map(({ question }) => question)).toEqual([
    'Which cars?',
    'What price?',
    'Any price list?',
  ]);
  expect(model.requests.find(({ toolOutputs }) => toolOutputs.length > 0).toolOutputs[0]).toMatch(
    /^<file path="z.md">/,
  );
  expect(
    report.usage.breakdown.filter((line) => line.model === 'small').map(({ phase, calls }) => [phase, calls]),
  ).toEqual([
    ['launch', 1],
    ['research', 3],
  ]);
});

test('a panel is not put to a vote, whether it answers or verifies', async () => {
  const { muster, model } = await setUp((request) => {
    if (request.role === 'verifier') {
      return call('submit_verdicts', {
        verdicts: [
          { id: request.findingIds[0], verdict: request.model === 'c' ? 'refuted' : 'confirmed', reason: 'I say so.' },
        ],
      });
    }
    if (!request.brief.includes('Is it safe?')) return honestModel(request);
    if (request.role !== 'lead') return call('submit_result', { summary: `${request.model} thinks so.` });
    return call('submit_decision', {
      summary: 'They differ.',
      claims: [{ text: 'It is safe.', kind: 'inference', stance: 'conflict' }],
    });
  });
  const sources = tempFolder({ 'a.js': 'eval(a);\n' });

  const [asked, audited] = await Promise.all([
    muster('ask', 'Is it safe?', sources, '--panel', 'a,b', '--json'),
    muster('audit', sources, '--playbook', playbookFile(`${PLAYBOOK}panel: [a, b, c]\n`), '--json'),
  ]);

  expect(asked.json.answer).toMatchObject({ mode: 'panel', answered: false, claims: [{ stance: 'conflict' }] });
  expect(model.requests.find(({ brief }) => brief.includes('Do not vote')).brief).toMatch(
    /asked of a\)\s+a thinks so.*asked of b\)\s+b thinks so/s,
  );
  expect(audited.json.findings).toMatchObject([
    { status: 'unverified', verdict: { reason: expect.stringMatching(/^a \(confirmed\).*\nc \(refuted\)/s) } },
  ]);
});
