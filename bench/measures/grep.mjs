// An agent's `search`, against ripgrep on the same files. The files are real code: that of Muster's own dependencies.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { search } from '../../dist/src/agents/tools/search.js';
import { FilesystemStore } from '../../dist/src/store/filesystem.js';
import { openSnapshot } from '../../dist/src/workspace/snapshot/open.js';
import { takeSnapshot } from '../../dist/src/workspace/snapshot/take.js';
import { root, say } from '../../scripts/lib/project.mjs';
import { writeFiles } from '../lib/programs.mjs';
import { scratch, withRepository } from '../lib/trial.mjs';
import { cpuSeconds } from '../lib/usage.mjs';

const MEGABYTES = [9, 28, 93];
const REPEATS = 10;
const MAX_FILE_BYTES = 100_000;
const PATTERNS = [
  '\\bcreateConnection\\b',
  'req\\.(query|body|params)',
  '(?i)password|passwd|api_?key',
  '\\w+Sync\\(.*\\+',
  '[0-9a-f]{40}',
  'function',
  'noSuchName',
];

export async function grep() {
  const rows = [];
  for (const size of MEGABYTES)
    rows.push(await withRepository(filesOf(size), (path) => compare(size, path), writeFiles));
  return rows;
}

async function compare(size, folder) {
  const home = mkdtempSync(join(scratch, 'home-'));
  const storage = { home, store: new FilesystemStore(join(home, 'store')) };
  const source = await openSnapshot(storage, await takeSnapshot(storage, folder));
  async function ours(pattern) {
    const { error, output } = await search.run({ pattern }, { source, pageBytes: 24_000 });
    if (error) throw new Error(output);
  }
  const theirs = (pattern) => spawnSync(rgPath, ['-n', '-e', pattern, folder], { maxBuffer: 2 ** 30 });
  const preparing = await cpuMs(() => ours('noSuchName'), 1);
  const times = [];
  for (const pattern of PATTERNS) {
    const before = performance.eventLoopUtilization();
    const own = await cpuMs(() => ours(pattern));
    const onMain = Math.round(performance.eventLoopUtilization(before).active / REPEATS);
    times.push({ own, onMain, ripgrep: await cpuMs(() => theirs(pattern)) });
    say(`${size} MB, ${pattern}: ${JSON.stringify(times.at(-1))}`);
  }
  await source.close();
  const mean = (name) => Math.round(times.reduce((sum, each) => sum + each[name], 0) / times.length);
  const worst = Math.max(...times.map(({ own, ripgrep }) => own / ripgrep));
  return {
    measure: `CPU of one search in ${size} MB`,
    engine: 'Muster',
    result: `${mean('own')} ms (${mean('onMain')} on the main thread), and ripgrep ${mean('ripgrep')} ms; at worst ${worst.toFixed(1)} times. The first: ${(preparing / 1000).toFixed(1)} s`,
    target: "within twice ripgrep's",
    isMet: worst <= 2,
  };
}

async function cpuMs(work, repeats = REPEATS) {
  const before = cpuSeconds([process.pid]);
  for (let n = 0; n < repeats; n++) await work();
  return Math.round((1000 * (cpuSeconds([process.pid]) - before)) / repeats);
}

/** Under other names, so that none counts as vendored. */
function* filesOf(megabytes) {
  const modules = join(root, 'node_modules');
  const paths = readdirSync(modules, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() && /\.[cm]?[jt]s$/.test(entry.name) ? join(entry.parentPath, entry.name) : []))
    .sort();
  for (let [n, bytes] = [0, 0]; bytes < megabytes * 1e6; n++) {
    // A prime stride takes some of every package.
    const text = readFileSync(paths[(n * 7919) % paths.length], 'utf8');
    if (text.length > MAX_FILE_BYTES || text.length < 2000 || /.{500}|generated/i.test(text)) continue;
    bytes += text.length;
    yield [`src/${Math.floor(n / 200)}/${n}.ts`, text];
  }
}
