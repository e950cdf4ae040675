import { Report } from '../../src/contracts/report.ts';

export function finding(change = {}) {
  return {
    id: 'F-3fa91c07be',
    check: 'sql-injection',
    severity: 'high',
    title: 'The order id is concatenated into a SQL query',
    explanation: 'The id comes straight from the URL, so any visitor can read every order in the database.',
    status: 'confirmed',
    evidence: [
      {
        path: 'src/orders.js',
        startLine: 9,
        endLine: 11,
        quote: 'const rows = await db.query(\n\t\t"SELECT * FROM orders WHERE id = " + id,\n\t);',
        excerpt: '\tconst rows = await db.query(\n\t\t"SELECT * FROM orders WHERE id = " + id,\n\t);',
      },
      { path: 'src/routes.js', startLine: 4, endLine: 4, quote: 'order(req.params.id)', role: 'source' },
    ],
    absences: [{ pattern: 'validateId', glob: 'src/**' }],
    lineHash: '8c1d0e5b7a2f4c36:1',
    sources: ['auditor-1'],
    verdict: { verdict: 'confirmed', reason: 'Nothing on the route checks the id.', evidence: [], by: 'verifier-1' },
    ...change,
  };
}

const usage = {
  calls: 42,
  reusedCalls: 3,
  estimatedCalls: 1,
  inputTokens: 182_400,
  cachedInputTokens: 90_000,
  outputTokens: 7200,
  costUsd: 0.4312,
};

/** A whole run that found nothing. */
export function cleanReport(change = {}) {
  return Report.parse({
    format: 1,
    run: 'audit-7k2m',
    kind: 'audit',
    createdAt: '2026-03-04T05:06:07.000Z',
    mode: 'model',
    status: 'complete',
    summary: '',
    playbook: 'security',
    target: { path: '/srv/shop', prefix: '', commit: '5e1f0c9ab37d'.padEnd(40, '0'), tree: 'f'.repeat(40) },
    gaps: [],
    notices: [],
    checks: [{ id: 'sql-injection', severity: 'high', description: 'Input reaches SQL unbound. Bind it.', cwe: 89 }],
    findings: [],
    priorities: [],
    dropped: [],
    coverage: { files: [{ path: 'src/orders.js', status: 'reviewed', reason: 'shown whole' }] },
    openQuestions: [],
    followUps: [],
    artifacts: [],
    actions: [],
    usage: { ...usage, breakdown: [{ ...usage, phase: 'audit', role: 'auditor', model: 'small-model' }] },
    ...change,
  });
}

/** A run with something in every part. */
export function fullReport(change = {}) {
  const evidence = [{ path: 'src/log.js', startLine: 120, endLine: 120, quote: 'console.log(token)' }];
  const minor = { check: 'leak', evidence, absences: [], verdict: undefined, explanation: 'Logs are kept for a year.' };
  return cleanReport({
    status: 'incomplete',
    summary: 'Orders can be read by anyone.\n\nThe rest is minor.',
    gaps: ['1 unit failed. Try it again with: muster resume audit-7k2m'],
    notices: ['Uncommitted changes were included.'],
    findings: [
      finding(),
      finding({ ...minor, id: 'F-02', severity: 'medium', title: 'A token is logged', status: 'unverified' }),
      finding({ ...minor, id: 'F-03', severity: 'low', title: 'Debug output', status: 'candidate' }),
    ],
    priorities: ['F-3fa91c07be'],
    dropped: [{ ...finding({ id: 'F-04', title: 'Open redirect' }), by: 'verifier', reason: 'The host is fixed.' }],
    coverage: {
      files: [
        { path: 'logo.png', status: 'excluded', reason: 'binary' },
        { path: 'icon.png', status: 'excluded', reason: 'binary' },
        { path: 'src/orders.js', status: 'reviewed', reason: 'shown whole' },
        { path: 'src/pay.js', status: 'failed', reason: 'the provider refused it' },
      ],
    },
    openQuestions: [{ id: 'Q-1', question: 'Is the admin port public?', paths: ['src/admin.js'], by: 'auditor-1' }],
    followUps: [{ question: 'Who calls order()?', answer: 'Only the router.', by: 'researcher-1' }],
    artifacts: [{ ref: 'a'.repeat(64), name: 'rule matches' }],
    actions: [
      { id: 'A-1', digest: 'd1', kind: 'create_issue', status: 'requested', title: 'File an issue on orders' },
      {
        ...{ id: 'A-2', digest: 'd2', kind: 'create_branch', status: 'rejected', title: 'Create the branch fix' },
        decision: { by: 'operator', at: '2026-01-05T10:00:00Z', note: 'Not yet' },
        outcome: 'It did not run.',
      },
    ],
    ...change,
  });
}

/** The full report with `text` in every field that is free text. */
export function reportSaying(text: string) {
  const fixed = ['status', 'mode', 'severity', 'verdict', 'role'];
  const replace = (key, value) => {
    const isEnum = fixed.includes(key) || (key === 'by' && value === 'verifier');
    return typeof value === 'string' && !isEnum ? text : value;
  };
  return Report.parse(JSON.parse(JSON.stringify(fullReport()), replace));
}
