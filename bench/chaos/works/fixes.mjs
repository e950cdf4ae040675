// The findings of an undisturbed audit are fixed, each with a test that proves it.

import { call } from '../../lib/programs.mjs';
import {
  addRepository,
  BRANCH,
  CHECKS,
  endsInBranch,
  evalsIn,
  saved,
  sources,
  together,
  verdictsOf,
} from './shared.mjs';

const isJudgingAPatch = ({ system }) => system.includes('way around the patch');

export const fixes = {
  ...endsInBranch,
  mustSee: { 'a verifier of a patch': isJudgingAPatch },

  async open(stage) {
    const repository = addRepository(stage, [
      ...sources(Math.ceil(stage.units / 2), () => 'eval'),
      ['test/old.test.js', "require('node:test')('old', () => {});\n"],
    ]);
    const playbook = saved(stage, 'playbook.yaml', { kind: 'audit', name: 'chaos', files: ['src/**'], checks: CHECKS });
    const { code, stderr } = await stage.muster('audit', repository, '--playbook', playbook, '--id', 'found').ended;
    if (code !== 0) throw new Error(`The audit before the fixes failed: ${stderr}`);
    return ['migrate', '--from', 'found', '--test', 'node --test test/*.js', '--no-sandbox', '--branch', BRANCH];
  },

  answer(request) {
    const { role, turn, brief } = request;
    if (role === 'lead') return call('submit_decision', { summary: 'Mended.' });
    if (role === 'auditor') return call('submit_result', { findings: evalsIn(request) });
    if (role === 'verifier' && !isJudgingAPatch(request)) return verdictsOf(request, 'confirmed');
    const [, path, number] = /<finding .*? at (src\/f(\d+)\.js):\d/s.exec(brief);
    if (turn < 3) return call('read_file', { path, endLine: turn + 1 });
    if (role === 'verifier') return verdictsOf(request, 'confirmed');
    if (turn > 3) return call('submit_result', { summary: 'Parse the input' });
    const holds = `require('node:assert').notEqual(require('../${path}').f${Number(number)}('1+1'), 2)`;
    return together(
      call('write_file', {
        path: `test/f${number}.test.js`,
        content: `require('node:test')('f${number}', () => ${holds});\n`,
      }),
      call('edit_file', { path, edits: [{ oldText: 'eval', newText: 'Number' }] }),
    );
  },

  outcome: (stage, report) => [...endsInBranch.outcome(stage), ...report.fixes.map(({ outcome }) => outcome)],
  evidence: (_, report) =>
    report.fixes.flatMap(({ outcome, reason }) => (outcome === 'proven' ? [] : `A fix is ${outcome}: ${reason}`)),
};
