// Each file needs an edit of its own, so none is learned, and the first two pass only together.

import { call } from '../../lib/programs.mjs';
import { addRepository, BRANCH, endsInBranch, nameOf, saved, sources, together } from './shared.mjs';

const PAIR_CHECK = `left=$(grep -l oldLog ${nameOf(0)} ${nameOf(1)})
[ "$(echo $left | wc -w)" != 1 ] || { echo "$left(2,1): error TS2554: Its twin has changed."; exit 1; }
`;

export const RENEWAL = {
  kind: 'migration',
  name: 'chaos',
  goal: 'Replace oldLog with the logger of each file.',
  files: ['src/*.js'],
  done: { absent: ['oldLog'] },
};

const ownPaths = ({ brief }) => /^You may change: (.+)/m.exec(brief)?.[1].split(', ') ?? [];

export const migration = {
  ...endsInBranch,
  mustSee: { 'joined units': (request) => ownPaths(request).length > 1 },

  open(stage) {
    const repository = addRepository(stage, [...sources(stage.units, () => 'oldLog'), ['check.sh', PAIR_CHECK]]);
    const playbook = saved(stage, 'playbook.yaml', {
      ...RENEWAL,
      test: 'sh check.sh',
      finalTest: '! grep -r oldLog src',
    });
    return ['migrate', repository, '--playbook', playbook, '--no-sandbox', '--branch', BRANCH];
  },

  answer(request) {
    const { role, turn, files } = request;
    if (role === 'lead') return call('submit_decision', { summary: 'Migrated.' });
    const left = files.filter(
      ({ path, lines }) => ownPaths(request).includes(path) && lines.some(({ text }) => text.includes('oldLog')),
    );
    if (turn < 2) return call('read_file', { path: ownPaths(request)[0], startLine: turn + 1 });
    if (turn > 2 || left.length === 0) return call('submit_result', { summary: 'Use its own logger' });
    const editOf = ({ path }) => [{ oldText: 'oldLog', newText: `log${path.replace(/\D/g, '')}` }];
    return together(...left.map((file) => call('edit_file', { path: file.path, edits: editOf(file) })));
  },
};
