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
];

/** It is in no file, so Muster drops it. */
const INVENTED = {
  check: 'code-injection',
  severity: 'critical',
  title: 'A review is evaluated as code',
  evidence: [{ path: 'src/routes/products.js', quote: 'eval(req.body.text)' }],
};

const call = (name, args) => ({ calls: [{ name, arguments: args }] });

export function demoReply({ role, files, brief }) {
  if (role === 'lead') return call('submit_decision', { summary: 'Fix the search first: it needs no login.' });
  if (role === 'verifier') return call('submit_verdicts', { verdicts: verdictsOn(brief) });
  return call('submit_result', { summary: 'Read.', findings: files.flatMap(findingsIn) });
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
