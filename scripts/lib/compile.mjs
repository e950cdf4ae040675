import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { bundleWorkflows } from './bundle.mjs';
import { installIfStale } from './install.mjs';
import { bundlePage, PAGE, PAGE_FILES } from './page.mjs';
import { fail, filesUnder, root, say } from './project.mjs';

const dist = join(root, 'dist');
const TSC = join(root, 'node_modules/typescript/bin/tsc');
const BUNDLE = 'workflows.bundle.js';
/** What the compiled code and the bundle were made from. */
const SOURCE_STAMP = '.source-stamp';
const BUNDLE_STAMP = '.bundle-stamp';

/** Makes a checkout ready to run, or exits with what stands in the way. */
export async function ensureBuilt() {
  await installIfStale();
  const problems = await buildIfStale();
  if (problems.length > 0) fail(problems.join('\n'));
}

/** Builds without checking types, which is quicker, and only if a source has changed. Returns the problems. */
export async function buildIfStale() {
  if (read(SOURCE_STAMP) === sourceStamp() && fs.existsSync(join(dist, BUNDLE))) return [];
  say('Building Muster...');
  return build({ checkTypes: false });
}

/** Builds as much as can be built, and returns the problems. */
export async function build({ checkTypes }) {
  const stamp = sourceStamp();
  fs.rmSync(join(dist, SOURCE_STAMP), { force: true });
  const problems = [...compile(checkTypes), ...(await bundle()), ...(await page(checkTypes))];
  if (problems.length === 0) write(SOURCE_STAMP, stamp);
  return problems;
}

/** Compiles aside and then swaps files in one by one, so that a running Muster never finds one missing. */
function compile(checkTypes) {
  const cache = join(root, 'node_modules/.cache');
  fs.mkdirSync(cache, { recursive: true });
  const staging = fs.mkdtempSync(join(cache, 'muster-build-'));
  try {
    const tsc = [TSC, '--outDir', staging];
    const result = spawnSync(process.execPath, checkTypes ? tsc : [...tsc, '--noCheck'], { cwd: root });
    const built = filesUnder(staging);
    for (const path of built) write(path, fs.readFileSync(join(staging, path), 'utf8'));
    if (built.length > 0) removeAllBut(new Set([...built, BUNDLE, BUNDLE_STAMP, ...Object.values(PAGE_FILES)]));
    return problemsOf(result);
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
}

/** Bundling is the slow step, so it is skipped while the code that may enter the bundle is unchanged. */
async function bundle() {
  const inputs = filesUnder(dist).filter((path) =>
    /^src\/(workflows|contracts|kinds\/(\w+\/)?workflow).*\.js$/.test(path),
  );
  const stamp = hash([inputs, inputs.map(read), describe('package-lock.json'), describe('scripts/lib/bundle.mjs')]);
  if (read(BUNDLE_STAMP) === stamp && fs.existsSync(join(dist, BUNDLE))) return [];
  try {
    write(BUNDLE, await bundleWorkflows(join(dist, 'src/kinds/workflows.js')));
    write(BUNDLE_STAMP, stamp);
    return [];
  } catch (error) {
    fs.rmSync(join(dist, BUNDLE), { force: true });
    return [`The workflows cannot be bundled: ${error.message}`];
  }
}

/** The console's page is a program of its own, for a browser. */
async function page(checkTypes) {
  if (!fs.existsSync(join(root, PAGE))) return [];
  try {
    for (const [path, text] of Object.entries(await bundlePage())) write(path, text);
  } catch (error) {
    return [`The console's page cannot be bundled: ${error.message}`];
  }
  return checkTypes ? problemsOf(spawnSync(process.execPath, [TSC, '--project', PAGE], { cwd: root })) : [];
}

function problemsOf({ status, stdout, stderr }) {
  return status === 0 ? [] : [`${stdout}${stderr}`.trim() || 'tsc failed.'];
}

function removeAllBut(kept) {
  for (const path of filesUnder(dist)) {
    if (!kept.has(path) && !path.endsWith('.draft')) fs.rmSync(join(dist, path), { force: true });
  }
}

function sourceStamp() {
  const sources = filesUnder(join(root, 'src')).map((path) => `src/${path}`);
  return hash([...sources, 'worker.ts', 'tsconfig.json', 'package-lock.json'].map(describe));
}

function describe(path) {
  const stats = fs.statSync(join(root, path), { throwIfNoEntry: false });
  return [path, stats?.size, stats?.mtimeMs];
}

function hash(value) {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}

function read(path) {
  return fs.existsSync(join(dist, path)) ? fs.readFileSync(join(dist, path), 'utf8') : undefined;
}

function write(path, text) {
  if (read(path) === text) return;
  const draft = join(dist, `${path}.${process.pid}.draft`);
  fs.mkdirSync(dirname(draft), { recursive: true });
  fs.writeFileSync(draft, text, { mode: path === 'src/cli/main.js' ? 0o755 : 0o644 });
  fs.renameSync(draft, join(dist, path));
}
