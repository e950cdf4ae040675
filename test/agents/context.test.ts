import { expect, test } from 'vitest';
import { mergeFindings } from '../../src/findings/merge.ts';
import { Coverage } from '../../src/kinds/audit/coverage.ts';
import { planAudit } from '../support/agents.ts';
import { flawsIn, honestModel, placesOf, sourceFiles } from '../support/audit.ts';
import { call } from '../support/muster.ts';

const WINDOW_TOKENS = 16_384;
const smallWindow = (baseUrl) => ({
  providers: { local: { baseUrl, contextTokens: WINDOW_TOKENS } },
  models: { default: 'small' },
});
const numbered = (count, lineOf) => Array.from({ length: count }, (_, index) => lineOf(index + 1));

/** Refuses what a real server with that window would. */
const withinWindow = (script) => (request) =>
  JSON.stringify(request.body).length / 4 + (request.body.max_tokens ?? request.body.max_completion_tokens) >
  WINDOW_TOKENS
    ? { status: 400, body: { error: { code: 'context_length_exceeded', message: 'Too long' } } }
    : script(request);

const PAGES = 200;
const log = numbered(PAGES * 20, (line) => `entry ${line}: ${'the quick brown fox '.repeat(5)}`).join('\n');
const longTask = { 'a.js': 'eval(input);\n', 'log.txt': log };

/** Reads the log page by page. It has no memory but its request, and never repeats what an earlier packet said. */
function reader(padding = '') {
  return (request) => {
    const start = Number(/Read page (\d+)/.exec(request.brief)?.[1] ?? 0);
    const pagesRead = request.body.messages.filter(({ role, content }) => role === 'tool' && /^<file/.test(content));
    const page = start + pagesRead.length;
    if (page === PAGES) return call('submit_result', { summary: 'Read all.', findings: flawsIn(request) });
    if (!request.tools.includes('write_handoff')) {
      return call('read_file', { path: 'log.txt', startLine: page * 20 + 1, endLine: page * 20 + 20 });
    }
    return call('write_handoff', {
      goal: 'Trace the input through the log',
      doneWhen: 'Every page is read',
      facts: [{ fact: 'Input is evaluated', evidence: [{ path: 'a.js', quote: 'eval(input)' }] }],
      decisions: [`Trust the pages from ${start}.${padding}`],
      openQuestions: [`Who wrote page ${start}?${padding}`],
      nextSteps: [`Read page ${page}`],
    });
  };
}

const firstRequests = (model) => model.requests.filter(({ turn }) => turn === 0);

test('an agent of over 200 turns finishes on a 16k window, and keeps its goal, decisions and open questions', async () => {
  const { model, tasks, run } = await planAudit(longTask, withinWindow(reader()), smallWindow, { include: ['a.js'] });

  const { result } = await run(tasks[0]);

  const [first, ...later] = firstRequests(model);
  expect(model.requests.length).toBeGreaterThan(200);
  expect(later.length).toBeGreaterThan(10);
  expect(result).toMatchObject({ status: 'done', findings: [{ check: 'eval' }] });
  expect(result.scopeCovered).toContainEqual({ path: 'log.txt', startLine: 1, endLine: PAGES * 20 });
  expect(result.decisions).toHaveLength(later.length);
  expect(result.openQuestions).toHaveLength(later.length);
  const { brief } = later.at(-1);
  const kept = [...result.decisions, ...result.openQuestions.map(({ question }) => question)];
  for (const text of [first.brief, 'Trace the input through the log', 'a.js:1 `eval(input)`', ...kept]) {
    expect(brief).toContain(text);
  }
});

test('decisions that outgrow a packet do not stop the agent, which can still read them all', async () => {
  const wordy = reader(' And so on.'.repeat(40));
  let recalled = '';
  const script = (request) => {
    const reply = wordy(request);
    const ref = /read_artifact \D*?([0-9a-f]{64})/.exec(request.brief)?.[1];
    if (reply.calls[0].name !== 'submit_result') return reply;
    recalled = request.toolOutputs.find((output) => output.includes('Trust the pages'));
    return recalled ? reply : call('read_artifact', { ref });
  };
  const { model, tasks, run } = await planAudit(longTask, withinWindow(script), smallWindow, { include: ['a.js'] });

  const { result } = await run(tasks[0]);

  expect(result.stop).toBeUndefined();
  expect(result.decisions).toHaveLength(firstRequests(model).length - 1);
  expect(firstRequests(model).at(-1).brief).toContain(result.decisions.at(-1));
  expect(recalled).toContain('Trust the pages from 0.');
});

test('a packet with a false quote is sent back, and no fresh context sees it', async () => {
  const honest = reader();
  const script = (request) => {
    if (request.brief.includes('# Handoff')) return honestModel(request);
    const reply = honest(request);
    const [{ name, arguments: packet }] = reply.calls;
    if (name !== 'write_handoff' || request.toolOutputs[0].includes('unproven')) return reply;
    return call(name, { ...packet, facts: [{ fact: 'It is safe', evidence: [{ path: 'a.js', quote: 'clean(x)' }] }] });
  };
  const { model, tasks, run } = await planAudit(longTask, withinWindow(script), smallWindow, { include: ['a.js'] });

  expect((await run(tasks[0])).result.status).toBe('done');
  expect(model.requests.at(-2).toolOutputs[0]).toContain('the quote is not in a.js');
  expect(model.requests.at(-1).brief).toContain('Input is evaluated');
  expect(model.requests.at(-1).brief).not.toContain('It is safe');
});

test('a file of five windows is split, every line is shown, and a flaw on a seam is reported once', async () => {
  const isFlawed = (line) => line % 10 === 0 && line <= 600;
  const lines = numbered(8000, (line) => `const value${line} = ${isFlawed(line) ? 'eval' : 'String'}(input${line});`);
  const files = { 'big.js': lines.join('\n') };
  const { model, tasks, scope, run } = await planAudit(files, withinWindow(honestModel), smallWindow);

  const ledger = await Promise.all(tasks.map((task) => run(task)));

  const shown = model.requests.flatMap((request) => request.files[0].lines.map(({ text }) => text));
  expect(new Set(shown)).toEqual(new Set(lines));
  expect(new Coverage(ledger).of(scope.files[0]).status).toBe('reviewed');
  expect(new Coverage(ledger.slice(1)).of(scope.files[0]).status).toBe('partial');
  const reports = ledger.flatMap(({ result }) => result.findings);
  expect(reports.length).toBeGreaterThan(60);
  expect(placesOf(mergeFindings(reports))).toEqual(numbered(60, (nth) => `big.js:${nth * 10}`));
});

test.each([
  ['a refusal', { finish: 'content_filter' }],
  ['used-up credit', { status: 429, body: { error: { code: 'insufficient_quota', message: 'No credit' } } }],
  ['a server error on the last try', { status: 500 }],
])('after %s the fallback starts a fresh conversation, and each model has its own bill', async (_, fault) => {
  const script = (request) => {
    if (request.model === 'second') return honestModel(request);
    return request.turn === 0 ? { text: 'My own thought.', ...call('list_files') } : fault;
  };
  const config = (baseUrl) => ({ providers: { local: { baseUrl } }, models: { default: ['first', 'second'] } });
  const { model, tasks, run } = await planAudit(sourceFiles(1), script, config);

  await run(tasks[0]);
  const { result, bill } = await run(tasks[0], { lastTry: true });

  expect(result).toMatchObject({ status: 'done', findings: [{ check: 'eval' }] });
  const fallbacks = model.requests.filter((request) => request.model === 'second');
  expect(fallbacks.map(({ body }) => body.messages)).toEqual([model.requests[0].body.messages]);
  expect(Object.keys(bill.byModel)).toEqual(['first', 'second']);
});

test.each(['chat', 'responses'])('siblings send the same bytes up to their unit, over %s', async (transport) => {
  const config = (baseUrl) => ({ providers: { local: { baseUrl, transport } }, models: { default: 'any' } });
  const { model, tasks, run } = await planAudit(sourceFiles(3), honestModel, config, { unitFiles: 1 });

  await Promise.all(tasks.map((task) => run(task)));

  const unit = /<file path=.*?<\/file>/;
  const bodies = model.requests.map(({ body }) => JSON.stringify(body));
  expect(new Set(bodies).size).toBe(3);
  expect(new Set(bodies.map((body) => body.replace(unit, ''))).size).toBe(1);
});
