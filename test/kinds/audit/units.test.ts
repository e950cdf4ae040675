import { expect, test } from 'vitest';
import { planAudit } from '../../support/agents.ts';
import { honestModel, PLAYBOOK, playbookFile } from '../../support/audit.ts';
import { call } from '../../support/muster.ts';

const config = (baseUrl) => ({ providers: { local: { baseUrl } }, models: { default: 'any' } });
const pathsOf = (tasks) => tasks.map(({ spans }) => spans.map(({ path }) => path));
const relatedIn = ({ brief }) =>
  Object.fromEntries(
    [...brief.matchAll(/<related path="(.*?)">\n(.*?)\n<\/related>/gs)].map(([, path, text]) => [path, text]),
  );

const SHOP = {
  'a.test.js': 'check();\n',
  'backup.js': 'export function backUp() {}\n',
  'db.js': 'export function findOrder(id) {\n  return query(id);\n}\nexport function unused() {}\n',
  'views/order.ejs': '<%- order %>\n',
  'web/orders.js': `import { findOrder } from '../db.js';\napp.get('/order', (req, res) => res.render('order', findOrder(req.query.id)));\n`,
};

test('the code that takes requests goes first, then what it reaches, and tests last', async () => {
  const { tasks } = await planAudit(SHOP, honestModel, config, { unitFiles: 1 });

  expect(pathsOf(tasks).flat()).toEqual(['web/orders.js', 'db.js', 'views/order.ejs', 'backup.js', 'a.test.js']);
});

test('a file that only one other uses shares its unit, wherever it lies', async () => {
  const { tasks } = await planAudit(SHOP, honestModel, config, { unitFiles: 6 });

  expect(pathsOf(tasks)[0]).toEqual(['web/orders.js', 'db.js', 'views/order.ejs']);
});

test('an auditor is shown what its code calls and renders, and who calls it', async () => {
  const { tasks, run, model } = await planAudit(SHOP, honestModel, config, { unitFiles: 1 });

  await run(tasks[0]);
  await run(tasks[1]);

  expect(relatedIn(model.requests[0])).toEqual({
    'db.js': 'export function findOrder(id) {\n  return query(id);\n}',
    'views/order.ejs': '<%- order %>',
  });
  expect(relatedIn(model.requests[1])['web/orders.js']).toContain("app.get('/order'");
});

test('a long file is cut between its functions', async () => {
  const body = '  total += price(item) * quantity(item);\n'.repeat(98);
  const text = Array.from({ length: 40 }, (_, n) => `function f${n}() {\n${body}}\n`).join('');

  const { tasks } = await planAudit({ 'long.js': text }, honestModel, config);

  expect(tasks.length).toBeGreaterThan(2);
  expect(tasks.map(({ spans: [span] }) => [span.startLine % 100, span.endLine % 100])).toEqual(tasks.map(() => [1, 0]));
});

test('a small program is shown whole, without its data and copied libraries, unless they are asked for', async () => {
  const files = {
    ...SHOP,
    'cities.json': JSON.stringify(Array(3000).fill('Oslo'), null, 1),
    'public/slider.js': '/*! Slider v1.2.3, MIT licence */\nslide();\n',
  };
  const options = { playbook: playbookFile(`${PLAYBOOK}depth: standard\n`) };
  const { tasks, run, model } = await planAudit(files, honestModel, config, options);
  await run(tasks[0]);
  const asked = await planAudit(files, honestModel, config, { ...options, include: ['*.json', 'db.js'] });

  expect(pathsOf(tasks)).toEqual([Object.keys(SHOP)]);
  expect(model.requests[0].brief).toContain('public/slider.js (copied library) 1|/*! Slider v1.2.3');
  expect(pathsOf(asked.tasks)).toEqual([['cities.json', 'db.js']]);
});

test('the tools give a definition with its uses, lines around matches, and several files', async () => {
  const calls = [
    call('find_symbol', { name: 'db.findOrder()' }),
    call('find_symbol', { name: 'query' }),
    call('search', { pattern: 'findOrder|query', glob: 'db.js', context: 1 }),
    call('search', { pattern: 'a', glob: '*.rb' }),
    call('read_file', { paths: ['backup.js', 'gone.js', 'a.test.js'] }),
  ].flatMap((each) => each.calls);
  const script = (request) => (request.turn === 0 ? { calls } : honestModel(request));
  const { tasks, run, model } = await planAudit(SHOP, script, config);

  await run(tasks[0]);

  const [symbol, unknown, matches, noFiles, files] = model.requests[1].toolOutputs;
  expect(symbol).toMatch(/2\| +return query\(id\);.*web\/orders\.js:2: app\.get/s);
  expect(unknown).toContain('no definition of query');
  expect(matches).toBe('db.js:1: export function findOrder(id) {\ndb.js:2: return query(id);\n3|}\n--');
  expect(noFiles).toContain('No text file matches the glob');
  expect(files).toMatch(/backUp.*gone\.js is not in the repository.*check\(\)/s);
});
