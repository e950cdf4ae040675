// Records the runs of lib/fixture-runs.mjs in a new folder of test/fixtures: a bundle and a history of each, their
// store, and their repository. A released folder is never recorded again, since it stands for what users have.

import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { buildIfStale } from './lib/compile.mjs';
import { files, runs, STAGE, script, unfinished } from './lib/fixture-runs.mjs';
import { installIfStale } from './lib/install.mjs';
import { fail, root, say } from './lib/project.mjs';

const MAX_BYTES = 150_000;

const project = join(STAGE, 'project');
const [label = ''] = process.argv.slice(2);
const folder = join(root, 'test/fixtures', label);
if (existsSync(folder)) fail('Name a folder that test/fixtures does not have yet: `npm run fixtures -- format-2`.');

await installIfStale();
const problems = await buildIfStale();
if (problems.length > 0) fail(problems.join('\n'));
const { historyToJSON } = await import('@temporalio/common/proto-utils');
const { anonymous, readHistories } = await import('../dist/src/client/inspect/histories.js');
const { unpackBundle } = await import('../dist/src/store/bundle.js');
const { FilesystemStore } = await import('../dist/src/store/filesystem.js');
const { readFolder } = await import('../dist/src/store/references.js');
const { ReadOnlyStore } = await import('../dist/src/store/readonly.js');
const { startScriptedModel } = await import('../dist/src/testing/scripted-model.js');

const store = new FilesystemStore(join(STAGE, 'home/store'));
let host;
let killsAt = () => false;
const model = await startScriptedModel((request) => {
  if (!killsAt(request)) return script(request);
  killsAt = () => false;
  host.kill('SIGKILL');
  return new Promise(() => {});
});
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(OPENAI_|TEMPORAL_|GIT_|MUSTER_(?!TEMPORAL_BIN))/.test(name),
);
const env = {
  ...Object.fromEntries(inherited),
  MUSTER_HOME: join(STAGE, 'home'),
  MUSTER_MODEL: 'scripted',
  OPENAI_BASE_URL: model.url,
  TEMPORAL_CONFIG_FILE: '',
  GIT_CONFIG_GLOBAL: '/dev/null',
};

rmSync(STAGE, { recursive: true, force: true });
try {
  makeRepository();
  mkdirSync(folder);
  for (const [name, record] of Object.entries(runs)) await saveRun(name, await record(muster));
  for (const args of unfinished) await muster(...args);
  await saveStore();
  await saveWorkflow();
} finally {
  await muster(['down']);
  await model.close();
  rmSync(STAGE, { recursive: true, force: true });
}

/** Runs the command, which must end with `status`, or be killed when the model gets the request that `killAt` picks. */
async function muster(args, { status = 0, killAt } = {}) {
  if (killAt) killsAt = killAt;
  host = spawn(process.execPath, [join(root, 'dist/src/cli/main.js'), ...args], { env, cwd: project });
  let output = '';
  for (const stream of [host.stdout, host.stderr]) stream.on('data', (text) => (output += text));
  const ended = await new Promise((resolve) => host.on('close', resolve));
  if (ended !== (killAt ? null : status)) throw new Error(`muster ${args.join(' ')} ended with ${ended}:\n${output}`);
}

function git(...args) {
  execFileSync('git', args, { cwd: project, env, stdio: 'pipe' });
}

function makeRepository() {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), text);
  }
  git('init', '--quiet', '--initial-branch=main');
  git('config', 'user.name', 'Fixture');
  git('config', 'user.email', 'fixture@example.com');
  git('add', '--all');
  git('commit', '--quiet', '--message', 'Begin');
}

async function saveRun(name, run) {
  const exported = join(STAGE, 'exported');
  await muster(['export', run, '--out', exported]);
  await muster(['replay', exported, '--agents']);
  const bundle = readFileSync(exported);
  const { values } = unpackBundle(gunzipSync(bundle), name);
  refuseTraces(name, Buffer.concat([...values.values()]).toString('latin1'));
  if (bundle.length > MAX_BYTES) throw new Error(`${name} has ${bundle.length} bytes. Make its run smaller.`);

  writeFileSync(join(folder, `${name}.muster`), bundle);
  await saveHistory(`${name}.history.json`, run, values);
  say(`${name}: ${bundle.length} bytes`);
}

async function saveHistory(name, run, values) {
  const histories = await readHistories(new ReadOnlyStore(name, values), run);
  const text = `${JSON.stringify({ events: JSON.parse(historyToJSON(histories.at(-1))).events })}\n`;
  refuseTraces(name, text);
  writeFileSync(join(folder, name), text);
}

async function saveStore() {
  const values = await readAnonymously(['identity.json', 'artifacts', 'reuse', 'runs']);
  refuseTraces('the store', Buffer.concat([...values.values()]).toString('latin1'));
  const encoded = Object.fromEntries([...values].map(([key, bytes]) => [key, bytes.toString('base64')]));
  writeFileSync(join(folder, 'store.json.gz'), gzipSync(JSON.stringify(encoded)));
  git('bundle', 'create', join(folder, 'project.bundle'), 'main');
}

/** Only its source and its history, since the compiled code that its store holds is mostly other people's. */
async function saveWorkflow() {
  await muster(['run', 'workflow.ts', '--tools', 'tools.ts', '--id', 'workflow'], { status: 4 });
  await muster(['approve', 'workflow', 'a1', '--by', 'reviewer']);
  await saveHistory('workflow.json', 'workflow', await readAnonymously(['runs/workflow']));
  writeFileSync(join(folder, 'workflow.ts'), files['workflow.ts']);
}

async function readAnonymously(keys) {
  const values = (await Promise.all(keys.map((key) => readFolder(store, key)))).flatMap((part) => [...part]);
  return new Map(values.map(([key, bytes]) => [key, key.includes('/histories/') ? anonymous(bytes) : bytes]));
}

function refuseTraces(name, content) {
  const { username } = userInfo();
  const traces = [root, `${homedir()}/`, process.execPath, `@${hostname()}`, `${username}@`, `"by":"${username}"`];
  const found = traces.find((trace) => content.includes(trace));
  if (!found) return;
  const around = content.slice(Math.max(0, content.indexOf(found) - 200), content.indexOf(found) + 200);
  throw new Error(`${name} would hold "${found}", which belongs to this machine: ${JSON.stringify(around)}`);
}
