// Records, in a folder of test/fixtures, each set of lib/fixtures/sets that the folder lacks, or those of them that are
// named after it. A set that is there is never recorded again, since it stands for what users have.

import { cpSync, existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ensureBuilt } from './lib/compile.mjs';
import { fail, root, say } from './lib/project.mjs';

const all = readdirSync(join(root, 'scripts/lib/fixtures/sets')).map((file) => basename(file, '.mjs'));
const [label = '', ...named] = process.argv.slice(2);
const folder = join(root, 'test/fixtures', label);
const lacking = all.filter((name) => !existsSync(join(folder, name)));
if (!/^format-([2-9]|[1-9]\d+)$/.test(label) || lacking.length === 0)
  fail('Name a folder that test/fixtures does not have yet, as in `npm run fixtures -- format-3`.');
if (named.some((name) => !lacking.includes(name))) fail(`${label} lacks only these sets: ${lacking.join(', ')}.`);

await ensureBuilt();
const { Stage } = await import('./lib/fixtures/stage.mjs');

for (const name of named.length > 0 ? named : lacking) {
  const { record, script } = await import(`./lib/fixtures/sets/${name}.mjs`);
  const stage = await Stage.open(name, script);
  try {
    await record(stage);
    cpSync(stage.saved.folder, join(folder, name), { recursive: true });
    say(`Recorded ${label}/${name}.`);
  } finally {
    await stage.close();
  }
}
