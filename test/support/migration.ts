import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { playbookFile } from './audit.ts';
import { call } from './muster.ts';
import { runGit } from './repository.ts';

/** Replaces the word `old` with `new` in .txt files. Shell commands keep its tests quick. */
export function migrationFile(more = {}) {
  const playbook = {
    kind: 'migration',
    name: 'renew',
    goal: 'Replace old with new.',
    files: ['*.txt'],
    done: { absent: ['\\bold\\b'] },
    test: '! grep -H broken {files}',
    ...more,
  };
  return playbookFile(stringify(playbook));
}

export function ownPath(request) {
  return /^You may change: ([^,\n]+)/m.exec(request.brief)[1];
}

export function edit(path, oldText, newText) {
  return call('edit_file', { path, edits: [{ oldText, newText, replaceAll: true }] });
}

export function together(...replies) {
  return { calls: replies.flatMap(({ calls }) => calls) };
}

export const submit = call('submit_result', { summary: 'Renewed.' });

export function renewingModel(request) {
  if (request.role === 'lead') return call('submit_decision', { summary: 'All is new.' });
  return together(edit(ownPath(request), 'old', 'new'), submit);
}

export function onBranch(repository, path, branch = 'muster/renew') {
  return runGit(repository, 'show', `${branch}:${path}`);
}

export function branchesOf(repository) {
  return runGit(repository, 'for-each-ref', '--format=%(refname:short)', 'refs/heads').split('\n').filter(Boolean);
}

/** Every byte and mode under a folder, git's own files included. */
export function fingerprintOf(folder) {
  const hash = createHash('sha256');
  for (const path of readdirSync(folder, { recursive: true }).sort()) {
    const stats = lstatSync(join(folder, path));
    hash.update(`${path} ${stats.mode}\n`).update(stats.isFile() ? readFileSync(join(folder, path)) : '');
  }
  return hash.digest('hex');
}

export function ownPaths(request) {
  return /^You may change: (.+)/m.exec(request.brief)[1].split(', ');
}

/** `area` and its callers. `check.mjs` objects, as a compiler would, to each call whose arguments do not fit. */
export function coupledProject(callers) {
  const check = `import { readdirSync, readFileSync } from 'node:fs';
const countIn = (path) => /area\\((.*?)\\)/.exec(readFileSync(path, 'utf8'))?.[1].split(',').length;
const paths = readdirSync('.', { recursive: true }).filter((path) => path.endsWith('.js') && countIn(path));
for (const path of paths.filter((each) => countIn(each) !== countIn('lib/area.js'))) {
  console.log(path + '(2,1): error TS2554: Expected other arguments.');
  process.exitCode = 1;
}
`;
  const caller = (path) => [
    path,
    `import { area } from '../lib/area.js';\nexport const size = area(${path.length});\n`,
  ];
  return {
    '.editorconfig': 'root = true\n',
    'check.mjs': check,
    'lib/area.js': 'export function area(side) {\n  return side * side;\n}\n',
    ...Object.fromEntries(callers.map(caller)),
  };
}

/** Gives `area` a second parameter, in whichever of its files still lack it. */
export function addingUnit(request) {
  if (request.role === 'lead') return call('submit_decision', { summary: 'Done.' });
  return together(call('rewrite', { regex: 'area\\((\\w+)\\)', fix: 'area($1, unit)' }), submit);
}

/** Also makes the change to a.txt that a check or a reviewer asks for with "write X for Y". */
export function obligingModel(request) {
  const [, wanted, present] = (request.role !== 'lead' && /write (\w+) for (\w+)/.exec(request.brief)) || [];
  return wanted ? together(edit('a.txt', present, wanted), submit) : renewingModel(request);
}

/** The actions of a report that wait for a decision. */
export function asked({ actions }) {
  return actions.filter(({ status }) => status === 'requested');
}
