import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';

const MAIN = `console.log(JSON.stringify([process.cwd(), ...process.argv.slice(2)])); process.exitCode = 3; export {};`;
const WORKFLOW = 'export async function tinyWorkflow() {}';
let project: string;

// A tiny project with the real scripts and the installed packages.
beforeAll(() => {
  project = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'muster build ')));
  for (const path of ['scripts', 'package.json', 'tsconfig.json']) {
    fs.cpSync(path, join(project, path), { recursive: true });
  }
  fs.symlinkSync(resolve('node_modules'), join(project, 'node_modules'));
  write('src/cli/main.ts', MAIN);
  write('src/kinds/workflows.ts', WORKFLOW);
});
afterAll(() => fs.rmSync(project, { recursive: true }));

function write(path, text) {
  fs.mkdirSync(dirname(join(project, path)), { recursive: true });
  fs.writeFileSync(join(project, path), text);
}

function run(script, ...args) {
  const env = { ...process.env, npm_lifecycle_event: 'start', INIT_CWD: join(project, 'src') };
  return spawnSync(process.execPath, [`scripts/${script}.mjs`, ...args], { cwd: project, env, encoding: 'utf8' });
}

test("start builds only when stale, and runs the command from the user's folder", () => {
  const stdout = `${JSON.stringify([join(project, 'src'), 'audit', 'a b'])}\n`;
  write('dist/src/removed.js', '');
  expect(run('start', 'audit', 'a b')).toMatchObject({ status: 3, stdout, stderr: 'Building Muster...\n' });
  expect(run('start', 'audit', 'a b')).toMatchObject({ status: 3, stdout, stderr: '' });
  expect(fs.existsSync(join(project, 'dist/src/removed.js'))).toBe(false);
  expect(fs.statSync(join(project, 'dist/src/cli/main.js')).mode & 0o100).toBeTruthy();
  expect(fs.readFileSync(join(project, 'dist/workflows.bundle.js'), 'utf8')).toContain('tinyWorkflow');

  write('src/cli/main.ts', `console.log('edited');`);
  expect(run('start').stdout).toBe('edited\n');
});

test('a build is quiet when fine, and a type error fails it', () => {
  expect(run('build')).toMatchObject({ status: 0, stdout: '', stderr: '' });
  write('src/cli/main.ts', `export const count: number = 'many';`);
  expect(run('build')).toMatchObject({ status: 1, stderr: expect.stringContaining('TS2322') });
});

test("zod and Node's modules are kept out of the bundle", () => {
  write('src/cli/main.ts', MAIN);
  write('src/kinds/workflows.ts', `import 'zod'; import 'util'; import 'node:fs'; ${WORKFLOW}`);
  const { status, stderr } = run('build');
  expect(status).toBe(1);
  for (const name of ['zod', 'util', 'node:fs']) expect(stderr).toContain(`imports ${name}, which workflows may not`);
  expect(fs.existsSync(join(project, 'dist/workflows.bundle.js'))).toBe(false);
});
