// A work is a run for chaos to disturb. It has:
//   open(stage)            makes its files and services, and gives the command that launches it
//   answer(request)        its model
//   mustSee                what it is there to cover, as tests that some request must have met
//   outcome(stage, report) what must equal an undisturbed run's
//   effects(stage)         what is wrong with its side effects, as the outside has seen them

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, git, makeRepository } from '../../lib/programs.mjs';

export const BRANCH = 'muster/chaos';
export const CHECKS = [{ id: 'eval', severity: 'high', description: 'Input is run.' }];

export function nameOf(n) {
  return `src/f${String(n).padStart(3, '0')}.js`;
}

export function sources(count, calleeOf) {
  return Array.from({ length: count }, (_, n) => [nameOf(n), `exports.f${n} = (input) =>\n  ${calleeOf(n)}(input);\n`]);
}

export function addRepository(stage, files) {
  stage.repository = makeRepository(join(stage.folder, 'repository'), files);
  return stage.repository;
}

export function saved({ folder }, name, value) {
  writeFileSync(join(folder, name), JSON.stringify(value));
  return join(folder, name);
}

export function findingAt(path, line, quote) {
  const evidence = [{ path, startLine: line, endLine: line, quote }];
  return { check: 'eval', severity: 'high', title: `Input is run in ${path}`, explanation: 'Any code runs.', evidence };
}

export function evalsIn({ files }) {
  return files.flatMap(({ path, lines }) =>
    lines.filter(({ text }) => text.includes('eval(')).map(({ number, text }) => findingAt(path, number, text.trim())),
  );
}

export function verdictsOf({ findingIds }, verdict) {
  return call('submit_verdicts', { verdicts: findingIds.map((id) => ({ id, verdict, reason: 'I looked.' })) });
}

export function together(...replies) {
  return { calls: replies.flatMap(({ calls }) => calls) };
}

/** For the works that end in one local branch. */
export const endsInBranch = {
  outcome: ({ repository }) => git(repository, 'diff', 'main', BRANCH).split('\n'),
  hasHappened: ({ repository }) => git(repository, 'branch', '--list', BRANCH) !== '',
  effects({ repository }) {
    const moves = git(repository, 'reflog', 'show', BRANCH).split('\n');
    return moves.length === 1 ? [] : [`One approval had ${moves.length} effects.`];
  },
};
