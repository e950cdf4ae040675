import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { Session } from '../../../src/client/session.ts';
import { kinds } from '../../../src/kinds/index.ts';
import { prepareLaunch } from '../../../src/launch/launch.ts';
import { renderCheckup } from '../../../src/terminal/checkup.ts';
import { findSandbox, probeToolchains } from '../../../src/workspace/commands/sandbox/probe.ts';
import { bubblewrapRemedy } from '../../../src/workspace/commands/sandbox/remedy.ts';
import { sandboxFor } from '../../../src/workspace/commands/sandbox/sandbox.ts';
import { tempFolder } from '../../support/repository.ts';

afterEach(() => vi.unstubAllEnvs());

function pretendPlatform(value) {
  const real = Object.getOwnPropertyDescriptor(process, 'platform');
  Object.defineProperty(process, 'platform', { value });
  onTestFinished(() => void Object.defineProperty(process, 'platform', real));
}

/** Each file that begins with `#!` can be run. */
function programs(files) {
  const folder = tempFolder(files);
  for (const [path, text] of Object.entries(files)) if (text.startsWith('#!')) chmodSync(join(folder, path), 0o755);
  return folder;
}

const RESTRICTED = { 'proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1\n' };

test.each([
  ['Ubuntu 24.04', RESTRICTED, {}, /"\/opt\/bwrap" flags=\(unconfined\) \{ userns, \}.*\n {2}sudo apparmor_parser -r/],
  ["GitHub's runners", RESTRICTED, { GITHUB_ACTIONS: 'true' }, /- run: sudo sysctl -w kernel.apparmor_\w+=0$/],
  ['Docker', { '.dockerenv': '' }, {}, /seccomp=unconfined .*apparmor=unconfined .*systempaths=unconfined$/],
  ['Docker on Ubuntu 24.04', { ...RESTRICTED, '.dockerenv': '' }, {}, /systempaths.*\nOn its host.*\n.*sysctl/],
  ['Podman', { 'run/.containerenv': '' }, {}, /unmask=ALL/],
  ['Kubernetes', {}, { KUBERNETES_SERVICE_HOST: 'set' }, /procMount: Unmasked/],
  ['a hardened kernel', { 'proc/sys/user/max_user_namespaces': '0\n' }, {}, /-w user.max_user_namespaces=15000/],
])('%s is told its own remedy', (_, files, env, remedy) => {
  expect(bubblewrapRemedy('/opt/bwrap', env, tempFolder(files))).toMatch(remedy);
});

test.runIf(process.platform === 'linux')(
  "a refusal comes with its remedy, which doctor's page leaves whole",
  async () => {
    const folder = programs({ bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1' });
    vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
    vi.stubEnv('KUBERNETES_SERVICE_HOST', 'set');

    const { problem } = await findSandbox();

    expect(problem).toMatch(/uid map: Permission denied\.\n.*\n {2}\{ procMount.*\n.*--no-sandbox/);
    const checks = [{ name: 'sandbox', status: 'warning', detail: problem }];
    const page = renderCheckup({ version: '1', checks, settings: [] }, { color: false, width: 80 });
    expect(page).toContain(problem.split('\n')[2]);
  },
);

/** Homebrew's layout, with a Node that is not linked into its prefix. */
function homebrew() {
  const prefix = programs({
    'Cellar/node@22/22.1.0/bin/node': '#!/bin/sh\ncat "$(dirname "$0")/../../../../etc/openssl@3/openssl.cnf"',
    'etc/openssl@3/openssl.cnf': '',
    'etc/openssl@3/private/key.pem': '',
    'etc/my.cnf': '',
    'bin/ruby': '#!/bin/sh\ncat "$(dirname "$0")/../etc/my.cnf"',
    'bin/go': '#!/bin/sh\nexit 1',
  });
  mkdirSync(join(prefix, 'opt'));
  symlinkSync('../Cellar/node@22/22.1.0', join(prefix, 'opt/node@22'));
  return prefix;
}

test("macOS's profile lets Homebrew's Node read its libraries and OpenSSL's settings, and nothing beside those", () => {
  const prefix = homebrew();
  pretendPlatform('darwin');

  const { wrap } = sandboxFor({ PATH: join(prefix, 'opt/node@22/bin') }, []);

  const [, , profile] = wrap({ tree: '/tree', scratch: '/scratch', mounts: [] }).argv;
  const allowed = [...profile.matchAll(/\(subpath "(.*?)"\)/g)].flatMap(
    ([, path]) => path.split(`${prefix}/`)[1] ?? [],
  );
  expect(allowed.sort()).toEqual(['Cellar', 'bin', 'etc/openssl@3/openssl.cnf', 'opt']);
});

test('each toolchain is started in the sandbox, and only one that the sandbox breaks is blamed on it', async () => {
  const prefix = homebrew();
  vi.stubEnv('PATH', `${prefix}/opt/node@22/bin:${prefix}/bin:/usr/bin:/bin`);

  const probed = await probeToolchains();

  expect(probed.filter(({ program }) => /^(node|ruby|go)$/.test(program))).toEqual([
    { program: 'node' },
    { program: 'ruby', failure: expect.stringContaining('my.cnf') },
  ]);
});

test('on Windows a migration is refused before anything is read, even without a sandbox', async () => {
  const session = await Session.open({ env: { MUSTER_HOME: tempFolder() } });
  pretendPlatform('win32');

  const launching = prepareLaunch(session, kinds.migration.launch, { path: 'nowhere', sandbox: false });

  await expect(launching).rejects.toThrow('wsl --install');
  expect((await findSandbox()).problem).not.toContain('--no-sandbox');
});
