// The demo's stand-in for a model. It understands nothing: each reply is written here, and picked by what it was shown.

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are quotes of source code

const FLAWS = [
  {
    check: 'sql-injection',
    severity: 'high',
    title: 'The search text goes into SQL',
    explanation: 'A visitor can close the quote and read any table.',
    quote: "WHERE name LIKE '%${req.query.text}%'",
    verdict: 'Nothing escapes the text between the query string and the database.',
  },
  {
    check: 'command-injection',
    severity: 'high',
    title: 'The month goes into a shell command',
    explanation: 'A month such as "1; id" runs a second command on the server.',
    quote: 'exec(`python3 jobs/report.py ${req.body.month}`',
    verdict: 'The route needs an administrator, but never checks the month.',
  },
  {
    check: 'access-control',
    severity: 'high',
    title: 'Any customer can list all users',
    explanation: 'The routes beside it use requireAdmin. This one does not.',
    quote: "admin.get('/customers', async (req, res) => {",
    verdict: 'No guard stands before the handler.',
  },
  {
    check: 'hardcoded-secret',
    severity: 'medium',
    title: 'The session secret has a fixed fallback',
    explanation: 'Where the variable is not set, anyone who has read the source can sign a cookie.',
    quote: 'sessionSecret: process.env.SESSION_SECRET',
    verdict: 'Nothing requires the variable.',
  },
];

/** It is in no file, so Muster drops it. */
const INVENTED = {
  check: 'code-injection',
  severity: 'critical',
  title: 'A review is evaluated as code',
  evidence: [{ path: 'src/routes/products.js', quote: 'eval(req.body.text)' }],
};

const TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';

test('without SESSION_SECRET, no two starts share a secret', async () => {
  delete process.env.SESSION_SECRET;
  const [first, second] = [await import('../src/config.js?1'), await import('../src/config.js?2')];
  assert.ok(first.config.sessionSecret !== second.config.sessionSecret, 'the secret is fixed');
});
`;

const call = (name, args) => ({ calls: [{ name, arguments: args }] });

export function demoReply({ role, files, brief, findingIds }) {
  const isAboutTheFix = brief.includes('config.test.js');
  const summary = isAboutTheFix
    ? 'Set SESSION_SECRET, or a restart logs everyone out.'
    : 'Fix the search first: it needs no login.';
  if (role === 'lead') return call('submit_decision', { summary });
  if (role === 'migrator') return fixOf(files[0]);
  if (isAboutTheFix)
    return call('submit_verdicts', {
      verdicts: [{ id: findingIds[0], verdict: 'confirmed', reason: 'No fixed value is left.' }],
    });
  if (role === 'verifier') return call('submit_verdicts', { verdicts: verdictsOn(brief) });
  return call('submit_result', { summary: 'Read.', findings: files.flatMap(findingsIn) });
}

function fixOf({ path, lines }) {
  const [fallback] = /'MASKED_\w+'/.exec(lines.map(({ text }) => text).join('\n'));
  const edits = [
    { oldText: 'export const', newText: "import { randomBytes } from 'node:crypto';\n\nexport const" },
    { oldText: fallback, newText: "randomBytes(32).toString('hex')" },
  ];
  const calls = [
    call('write_file', { path: 'test/config.test.js', content: TEST }),
    call('edit_file', { path, edits }),
    call('submit_result', { summary: 'Fall back on a random secret.' }),
  ];
  return { calls: calls.flatMap((each) => each.calls) };
}

function findingsIn({ path, lines }) {
  const shown = FLAWS.filter(({ quote }) => lines.some(({ text }) => text.includes(quote)));
  const found = shown.map(({ quote, verdict: _, ...flaw }) => ({ ...flaw, evidence: [{ path, quote }] }));
  return path === INVENTED.evidence[0].path ? [...found, INVENTED] : found;
}

function verdictsOn(brief) {
  return [...brief.matchAll(/<finding id="([^"]+)"(.*?)<\/finding>/gs)].map(([, id, text]) => {
    const flaw = FLAWS.find(({ title }) => text.includes(title));
    if (flaw) return { id, verdict: 'confirmed', reason: flaw.verdict };
    const evidence = [{ path: 'src/routes/products.js', quote: 'SORT_COLUMNS.includes(req.query.sort)' }];
    return { id, verdict: 'refuted', reason: 'The column comes from a fixed list.', evidence };
  });
}
