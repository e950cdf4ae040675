// A survey, auditors that search, findings that merge, and two issues of which one is rejected.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call } from '../../lib/programs.mjs';
import { startGitHub } from '../services.mjs';
import { addRepository, CHECKS, evalsIn, findingAt, nameOf, saved, sources, verdictsOf } from './shared.mjs';

const UNWANTED = 'An issue that is to be rejected';
/** Enough for a search to go to ripgrep. */
const BULK = ['notes.txt', 'A line of notes.\n'.repeat(20_000)];
const SHARED_FLAW = findingAt(nameOf(0), 2, 'eval(input);');

export const audit = {
  takesDamage: true,
  mustSee: { 'a survey': ({ isSurvey }) => isSurvey },

  async open(stage) {
    const files = [...sources(stage.units, (n) => (n % 3 === 0 ? 'eval' : 'String')), BULK];
    stage.gitHub = await startGitHub((response) => stage.onEffect(() => response.destroy()));
    stage.closers.push(stage.gitHub.close);
    Object.assign(stage.env, {
      GITHUB_API_URL: stage.gitHub.url,
      GITHUB_REPOSITORY: 'chaos/chaos',
      GITHUB_TOKEN: 'none',
    });
    const playbook = saved(stage, 'playbook.yaml', { kind: 'audit', name: 'chaos', files: ['src/**'], checks: CHECKS });
    return [
      'audit',
      addRepository(stage, files),
      '--playbook',
      playbook,
      '--depth',
      'standard',
      '--allow',
      'create_issue',
    ];
  },

  answer(request) {
    const { role, turn, isSurvey, files, toolOutputs } = request;
    if (role === 'lead') return askForIssues(request);
    if (turn === 0) return call('search', { pattern: 'eval\\(' });
    if (turn === 1) return call('read_file', { path: /^src\/\w+\.js/.exec(toolOutputs[0])[0] });
    if (isSurvey) return call('submit_result', { facts: [{ fact: 'It runs input.', evidence: SHARED_FLAW.evidence }] });
    if (role === 'verifier') return verdictsOf(request, 'confirmed');
    const [{ path }] = files;
    // One auditor insists on a quote that is in no file, so that the check of the evidence can fail.
    const invented = path === nameOf(1) ? [findingAt(path, 2, 'execSync(input.command)')] : [];
    const another = [nameOf(2), nameOf(4)].includes(path) ? [SHARED_FLAW] : [];
    return call('submit_result', { summary: 'Read.', findings: [...evalsIn(request), ...invented, ...another] });
  },

  isUnwanted: ({ title }) => title.includes(UNWANTED),
  hasHappened: ({ gitHub }) => gitHub.issues.length > 0,
  outcome: (_, { findings }) =>
    findings.map(({ id, status, evidence, sources }) => ({ id, status, evidence, reporters: sources.length })),

  effects: ({ gitHub: { issues } }) =>
    issues.length === 1 && !issues[0].title.includes(UNWANTED)
      ? []
      : [`The issues are: ${issues.map(({ title }) => title)}.`],

  evidence({ repository }, { findings, dropped }) {
    if (!dropped.some(({ by }) => by === 'evidence')) return ['The false quote was not dropped.'];
    const lineAt = ({ path, startLine }) => readFileSync(join(repository, path), 'utf8').split('\n')[startLine - 1];
    return findings
      .flatMap(({ evidence }) => evidence.filter((cited) => !lineAt(cited).includes(cited.quote)))
      .map(({ path }) => `A quote is not in ${path}.`);
  },
};

function askForIssues({ brief, turn }) {
  if (turn > 0 || brief.includes(UNWANTED)) return call('submit_decision', { summary: 'Mend the evals.' });
  return { calls: ['Mend the evals', UNWANTED].map((title) => ({ name: 'create_issue', arguments: { title } })) };
}
