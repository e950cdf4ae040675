import { once } from 'node:events';
import { chmodSync, existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { findSandbox } from '../../../src/workspace/commands/sandbox/probe.ts';
import { tempFolder } from '../../support/repository.ts';
import { runnerOf } from './support.ts';

afterEach(() => vi.unstubAllEnvs());

async function listening(...address) {
  const server = createServer((socket) => socket.destroy()).listen(...address);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server.address();
}

test('the sandbox is found, or its absence explained', async () => {
  expect(await findSandbox()).toEqual({ name: expect.any(String) });
  vi.stubEnv('PATH', tempFolder());
  expect((await findSandbox()).problem).toMatch(/not on the PATH.*--no-sandbox/);
});

test.runIf(process.platform === 'linux')("a command has its own loopback and none of the host's servers", async () => {
  const { port } = await listening(0, '127.0.0.1');
  const path = await listening(join(tempFolder(), 'socket'));
  const probe = `const net = require('node:net');
    const reach = (...to) => new Promise((done) => net.connect(...to).on('connect', () => done(true)).on('error', () => done(false)));
    (async () => {
      const host = [await reach(${port}, '127.0.0.1'), await reach('${path}')];
      const own = net.createServer().listen(0, '127.0.0.1', async () => {
        console.log(...host, await reach(own.address().port, '127.0.0.1'));
        process.exit();
      });
    })();`;
  const outputWith = async (sandbox) => (await (await runnerOf({ probe }, { sandbox })).run('node probe')).output;
  expect(await outputWith(false)).toBe('true true true\n');
  expect(await outputWith(true)).toBe('false false true\n');
});

test('toolchains under the home can be run, but nothing else there or in the store is seen', async () => {
  const home = tempFolder({
    '.tool/shims/tool': '#!/bin/sh\ncat "$HOME/.tool/versions/1/data"\n',
    '.tool/versions/1/data': 'works\n',
    '.tool/credentials.toml': '',
    '.local/bin/other': '',
    '.local/share/keyring': '',
    '.npmrc': '',
    'project/bin/a': '',
    'project/lib/a': '',
  });
  chmodSync(join(home, '.tool/shims/tool'), 0o755);
  vi.stubEnv('HOME', home);
  vi.stubEnv('PATH', `${home}/.tool/shims:${home}/.local/bin:${home}/project/bin:${process.env.PATH}`);
  const { run, storage } = await runnerOf({ a: '' }, { checkout: join(home, 'project') });
  expect((await run('tool')).output).toBe('works\n');
  const secrets = ['.tool/credentials.toml', '.local/share/keyring', '.npmrc', 'project/lib/a'];
  const files = [...secrets.map((path) => join(home, path)), join(storage.store.location, 'identity.json')];
  expect(files.filter(existsSync)).toEqual(files);
  const { output } = await run('for file in {files}; do cat "$file" 2>/dev/null && echo "$file"; done', { files });
  expect(output).toBe('');
  expect((await run('touch "$HOME/.tool/versions/1/new"')).status).toBe('failed');
});

test("Go's modules can be read wherever GOPATH is, and the rest of it cannot", async () => {
  const folder = tempFolder({ 'pkg/mod/dep': 'module\n', 'src/private': 'private\n' });
  const { run } = await runnerOf({ a: '' }, { env: { GOPATH: folder } });
  expect((await run('cat "$GOPATH/pkg/mod/dep" "$GOPATH/src/private"')).stdout).toBe('module\n');
});

test('the versions of itself that pnpm has fetched can be read, and the rest of its home cannot', async () => {
  const folder = tempFolder({ '.tools/pnpm/10.0.0': 'tool\n', private: 'private\n' });
  const { run } = await runnerOf({ a: '' }, { env: { PNPM_HOME: folder } });
  expect((await run('cat "$PNPM_HOME/.tools/pnpm/10.0.0" "$PNPM_HOME/private"')).stdout).toBe('tool\n');
});
