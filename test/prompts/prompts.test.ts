// What each role is sent, as a server receives it. After changing a prompt: `npm test -- test/prompts -u`, and read the diff.

import { expect, test } from 'vitest';
import { outwardActions } from '../../src/contracts/actions.ts';
import { MAX_TOOLS_OF_A_ROLE } from '../../src/launch/tools.ts';
import { honestModel, playbookFile } from '../support/audit.ts';
import { edit, submit, together } from '../support/migration.ts';
import { call, useMuster } from '../support/muster.ts';
import { tempFolder, tempRepository } from '../support/repository.ts';

const setUp = useMuster();

const FILES = {
  'routes.js': "import { calculate } from './calculator.js';\n\napp.get('/calculate', calculate);\n",
  'calculator.js':
    "export function calculate(request) {\n  oldLog('calculating');\n  return eval(request.query.formula);\n}\n",
};

const AUDIT = `
kind: audit
name: evil
context: [routes.js]
files: [calculator.js]
checks:
  - id: eval
    severity: high
    description: Input is evaluated.
    rules: [{ id: call, regex: 'eval\\(' }]
  - id: rate-limit
    severity: low
    scope: repository
    description: Nothing limits how often a route is called.
`;

function render({ system, brief, body }) {
  const tools = body.tools.map(
    ({ function: tool }) => `${tool.name}: ${tool.description}\n${JSON.stringify(tool.parameters)}`,
  );
  return `${['=== system ===', system, '=== tools ===', ...tools, '=== user ===', brief].join('\n\n')}\n`;
}

async function expectPrompts(requests) {
  for (const [name, request] of Object.entries(requests)) {
    // A request may hold 128 tools, and a lead may be allowed the outward actions too.
    expect(request.body.tools.length + outwardActions.length + MAX_TOOLS_OF_A_ROLE).toBeLessThanOrEqual(128);
    await expect(render(request)).toMatchFileSnapshot(`expected/${name}.txt`);
  }
}

test('the prompts of an audit are the reviewed ones', async () => {
  const isResearcher = ({ brief }) => brief.includes('# Your question');
  const answer = call('submit_result', { summary: 'Nothing does.', openQuestions: ['Is there a proxy in front?'] });
  const { muster, model } = await setUp((request) => (isResearcher(request) ? answer : honestModel(request)));

  const { code, stderr } = await muster('audit', tempFolder(FILES), '--playbook', playbookFile(AUDIT));

  expect(code, stderr).toBe(0);
  const first = (role) => model.requests.find((request) => request.role === role && !isResearcher(request));
  const researcher = model.requests.find(isResearcher);
  await expectPrompts({ auditor: first('auditor'), researcher, verifier: first('verifier'), lead: first('lead') });
});

const MIGRATION = `
kind: migration
name: new-logger
goal: Replace oldLog with console.info.
files: [calculator.js]
test: grep -q console.info {files}
done: { absent: ['oldLog'] }
`;

test('the prompts of a migration are the reviewed ones', async () => {
  const { muster, model } = await setUp((request) =>
    request.role === 'lead'
      ? call('submit_decision', { summary: 'Done.' })
      : together(edit('calculator.js', 'oldLog', 'console.info'), submit),
  );

  const { code, stderr } = await muster(
    'migrate',
    tempRepository(FILES),
    '--playbook',
    playbookFile(MIGRATION),
    '--no-sandbox',
  );

  expect(code, stderr).toBe(4);
  const first = (role) => model.requests.find((request) => request.role === role);
  await expectPrompts({ migrator: first('migrator'), 'lead-of-migration': first('lead') });
});

test("the planner's prompt is the reviewed one", async () => {
  const { muster, model } = await setUp(() => call('submit_decision', { summary: 'As it stands.' }));
  const goal = ['--goal', 'Replace oldLog with console.info.', '--test', 'true'];

  const { code, stderr } = await muster('migrate', tempRepository(FILES), ...goal, '--review-plan', '--no-sandbox');

  expect(code, stderr).toBe(4);
  await expectPrompts({ planner: model.requests[0] });
});

test('the prompts of a fix are the reviewed ones', async () => {
  const { muster, model } = await setUp((request) =>
    request.role === 'migrator' ? together(edit('a.js', 'eval', 'Number'), submit) : honestModel(request),
  );
  await muster('audit', tempRepository({ 'a.js': 'eval(text);\n' }), '--playbook', playbookFile());

  const { code, stderr } = await muster('migrate', '--from', 'last', '--test', 'true', '--no-sandbox');

  expect(code, stderr).toBe(4);
  const last = (role) => model.requests.findLast((request) => request.role === role);
  await expectPrompts({ fixer: last('migrator'), 'fix-verifier': last('verifier') });
});
