import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { campaignFile, repositoriesOf } from '../support/campaign.ts';
import { migrationFile } from '../support/migration.ts';
import { useMuster } from '../support/muster.ts';
import { tempFolder, tempRepository } from '../support/repository.ts';
import { never, runnerOf } from '../workspace/commands/support.ts';

const setUp = useMuster();
const confined = (setup, more = {}) => ({ setup, confinesSetup: true, ...more });

afterEach(() => vi.unstubAllEnvs());

function useHome(files) {
  const home = tempFolder(files);
  for (const name of Object.keys(process.env))
    if (/^(npm_config_|XDG_|CARGO_HOME$|GO(PATH|MODCACHE)$)/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', home);
  return home;
}

/** Serves one package, and only to whoever has the token. */
async function startRegistry(token) {
  const folder = tempFolder({
    'package/package.json': '{"name": "private", "version": "1.0.0"}',
    'package/index.js': 'module.exports = "installed";',
  });
  const tarball = execFileSync('tar', ['-cz', '-C', folder, 'package']);
  const server = createServer(({ url, headers }, response) => {
    const dist = { tarball: `http://${headers.host}/private.tgz` };
    const listing = { name: 'private', versions: { '1.0.0': { name: 'private', version: '1.0.0', dist } } };
    if (headers.authorization !== `Bearer ${token}`) response.writeHead(401).end();
    else response.end(url.endsWith('.tgz') ? tarball : JSON.stringify(listing));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `127.0.0.1:${server.address().port}`;
}

describe.runIf(process.platform === 'linux')('setup in the sandbox', () => {
  test("installs from a private registry with the user's settings, and later commands have neither", async () => {
    const host = await startRegistry('registry-token');
    useHome({ '.npmrc': `registry=http://${host}/\n//${host}/:_authToken=\${NPM_TOKEN}\nupdate-notifier=false\n` });
    vi.stubEnv('NPM_TOKEN', 'registry-token');
    const project = { 'package.json': '{"dependencies": {"private": "1.0.0"}}' };
    const { run } = await runnerOf(project, confined('npm install --no-audit'));

    const { output } = await run('node -p "require(\'private\')"; ls -A ~/.npmrc 2>/dev/null; echo "[$NPM_TOKEN]"');

    expect(output).toBe('installed\n[]\n');
  });

  test('sees the settings and the files that they name, and nothing else of the home or of its keys', async () => {
    const elsewhere = tempFolder({ 'wheels/a.whl': '', 'index/a.html': '', 'env.pem': '', 'other.pem': '' });
    const settings = {
      '.npmrc': 'cafile=~/certs/npm ca.pem\n',
      '.yarnrc.yml': 'httpsCaFilePath: "~/certs/yarn.pem"\n',
      '.config/pip/pip.conf': `[global]\r\nfind-links =\r\n  ${elsewhere}/wheels\r\nindex-url = file://${elsewhere}/index\r\n`,
      '.config/uv/uv.toml': '',
      '.config/pnpm/rc': '',
      '.config/go/env': '',
      '.m2/settings.xml': '',
      '.cargo/config.toml': '',
      'certs/npm ca.pem': '',
      'certs/yarn.pem': '',
    };
    const secrets = [
      '.ssh/id_ed25519',
      '.aws/credentials',
      '.config/gh/hosts.yml',
      '.netrc',
      '.cargo/credentials.toml',
    ];
    const home = useHome({
      ...settings,
      ...Object.fromEntries([...secrets, 'certs/key.pem'].map((path) => [path, ''])),
    });
    const kept = { NODE_EXTRA_CA_CERTS: join(elsewhere, 'env.pem'), SSL_CERT_DIR: home, NO_PROXY: 'a', GOPROXY: 'off' };
    const withheld = {
      OPENAI_API_KEY: 'a-key-for-models',
      GITHUB_TOKEN: 'a-token-for-the-forge',
      NODE_AUTH_TOKEN: 'a-token-for-the-forge',
      UV_PUBLISH_TOKEN: 'a-token-to-publish',
      SSH_AUTH_SOCK: join(home, 'agent'),
    };
    for (const [name, value] of Object.entries({ ...kept, ...withheld })) vi.stubEnv(name, value);
    const look = `find ~ ${elsewhere} -type f > files; env | cut -d= -f1 > names; echo x >> ~/.npmrc; touch ~/.profile`;
    const { run } = await runnerOf({ a: '' }, confined(look));
    const linesOf = async (file) => (await run(`cat ${file}`)).output.trim().split('\n').sort();

    expect(await linesOf('files')).toEqual(
      [
        ...Object.keys(settings).map((path) => join(home, path)),
        ...['wheels/a.whl', 'index/a.html', 'env.pem'].map((path) => join(elsewhere, path)),
      ].sort(),
    );
    const names = await linesOf('names');
    expect(names).toEqual(expect.arrayContaining(Object.keys(kept)));
    expect(names.filter((name) => name in withheld)).toEqual([]);
    expect(readFileSync(join(home, '.npmrc'), 'utf8')).toBe(settings['.npmrc']);
    expect(existsSync(join(home, '.profile'))).toBe(false);
  });

  test("fills caches of its own, which later commands can read and not change, and leaves the user's alone", async () => {
    const home = useHome({ '.m2/repository/users.jar': '' });
    const folders = ['.m2/repository', 'go/pkg/mod', '.cargo/registry'];
    const fill = `${folders.map((folder) => `echo got > ~/${folder}/new`).join(' && ')} && mkdir .pnpm-store`;
    const { run } = await runnerOf({ a: '' }, confined(fill));

    const read = await run(`cd; cat ${folders.map((folder) => `${folder}/new`).join(' ')}; ls .m2/repository`);

    expect(read.output).toBe('got\ngot\ngot\nnew\n');
    expect((await run('echo changed > ~/go/pkg/mod/new')).status).toBe('failed');
    expect((await run('test -e .pnpm-store')).status).toBe('failed');
    expect(folders.filter((folder) => existsSync(join(home, folder, 'new')))).toEqual([]);
  });

  test('is reused by a sandboxed run, and never takes the place of one without a sandbox, or the reverse', async () => {
    useHome({});
    const { another } = await runnerOf({ a: '' }, { setup: 'mkdir node_modules' });
    const isReused = async (id, more) => Boolean((await another({ id, ...more }).runner.setUp({}, never)).reused);
    const inSandbox = { confinesSetup: true };

    expect([await isReused('a'), await isReused('b', inSandbox)]).toEqual([false, false]);
    expect([await isReused('c', inSandbox), await isReused('d')]).toEqual([true, true]);
  });

  test('holds in a campaign and for the forks of its runs, unless the sandbox is waived', async () => {
    const { muster } = await setUp();
    const outside = tempFolder({ secret: '' });
    const playbook = migrationFile({ rewrites: [{ regex: 'old', fix: 'new' }], setup: `cat ${outside}/secret` });
    const file = campaignFile(
      playbook,
      repositoriesOf(1, () => ({ 'a.txt': 'old\n' })),
    );
    const cause = expect.stringMatching(/No such file.*--no-sandbox waives/s);

    expect((await muster('campaign', file, '--id', 'confined', '--json')).json.gaps).toEqual([cause]);
    expect(await muster('fork', 'confined.r0', '--id', 'fork')).toMatchObject({ code: 2, stderr: cause });
    expect(await muster('fork', 'fork')).toMatchObject({ code: 2, stderr: cause });
    expect((await muster('campaign', file, '--no-sandbox')).code).toBe(4);
  });

  test('is asked for before a campaign starts', async () => {
    const programs = tempFolder({ bwrap: '#!/bin/sh\necho "bwrap: Permission denied" >&2; exit 1' });
    chmodSync(join(programs, 'bwrap'), 0o755);
    const { muster } = await setUp(undefined, { PATH: `${programs}:${process.env.PATH}` });
    const playbook = migrationFile({ rewrites: [{ regex: 'old', fix: 'new' }] });
    const file = campaignFile(playbook, [{ path: tempRepository({ 'a.txt': 'old\n' }), setup: 'true' }]);

    expect(await muster('campaign', file)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/setup runs in the sandbox.*Permission denied.*--no-sandbox/s),
    });
  });
});
