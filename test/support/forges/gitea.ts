import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { until } from '../muster.ts';
import { freePorts } from '../s3.ts';
import type { Server } from './index.ts';

const NOBODY = { uid: 65_534, gid: 65_534 };
const PASSWORD = 'test-password';
const HOW_TO_INSTALL = 'micromamba create -p ~/.cache/muster/gitea --override-channels -c conda-forge gitea';

/** All that would reach beyond loopback is off: update checks, avatars, mail, mirrors, webhooks and sign-in by others. */
const settingsFor = (folder: string, port: number, site: string) => `
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${site}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
DISABLE_WEBHOOKS = true
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[oauth2]
ENABLED = false
[openid]
ENABLE_OPENID_SIGNIN = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Error
`;

/** A real Gitea on loopback. It refuses to run as root, so under root it runs as `nobody`, from a copy that it can reach. */
export async function startGitea(site: string): Promise<Server> {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'muster/gitea/bin');
  const places = [cache, ...process.env.PATH.split(delimiter)].map((place) => join(place, 'gitea'));
  const installed = places.find((path) => existsSync(path));
  if (!installed) throw new Error(`This suite needs Gitea: ${HOW_TO_INSTALL}`);
  const folder = mkdtempSync('/tmp/muster-gitea-');
  const [port] = await freePorts(1);
  const [program, settings] = [join(folder, 'gitea'), join(folder, 'app.ini')];
  copyFileSync(installed, program);
  writeFileSync(settings, settingsFor(folder, port, site));
  const isRoot = process.getuid() === 0;
  if (isRoot) execFileSync('chown', ['-hRP', `${NOBODY.uid}:${NOBODY.gid}`, folder]);
  const options = { ...(isRoot && NOBODY), cwd: folder, env: { PATH: process.env.PATH, HOME: folder, USER: 'git' } };
  const command = async (...args: string[]) =>
    (await promisify(execFile)(program, ['--config', settings, ...args], options)).stdout;

  const server = spawn(program, ['--config', settings, 'web'], { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let log = '';
  for (const stream of [server.stdout, server.stderr])
    stream.on('data', (chunk) => {
      log = `${log}${chunk}`.slice(-2000);
    });
  async function stop() {
    if (server.kill('SIGKILL')) await once(server, 'exit');
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  const url = `http://127.0.0.1:${port}`;
  const basic = (user: string) => `Basic ${btoa(`${user}:${PASSWORD}`)}`;
  async function api(user: string, method: string, path: string, body?: object) {
    const headers = { authorization: basic(user), 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${response.status} for ${method} ${path}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }
  const account = (username: string) => ({ username, password: PASSWORD, email: `${username}@example.com` });
  let token: string;
  try {
    await until(
      () =>
        server.exitCode !== null ||
        fetch(`${url}/api/healthz`).then(
          ({ ok }) => ok,
          () => false,
        ),
    );
    const flags = Object.entries(account('acme')).map(([name, value]) => `--${name}=${value}`);
    await command('admin', 'user', 'create', '--admin', '--must-change-password=false', ...flags);
    for (const user of ['robot', 'reviewer', 'stranger'])
      await api('acme', 'POST', '/admin/users', { ...account(user), must_change_password: false });
    const scopes = ['write:repository', 'write:issue'];
    token = (await api('robot', 'POST', '/users/robot/tokens', { name: 'muster', scopes })).sha1;
  } catch (error) {
    await stop();
    throw new Error(`Gitea did not start: ${error.message}\n${log}`);
  }

  const stateOf = ({ merged, state }) => (merged ? 'merged' : state);
  const untilConflict = (project, number, conflicts) =>
    until(async () => (await api('acme', 'GET', `/repos/${project}/pulls/${number}`)).mergeable !== conflicts);
  return {
    address: url,
    owner: 'acme',
    env: {
      GITEA_SERVER_URL: site,
      GITEA_TOKEN: token,
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: `http.${site}/.extraHeader`,
      GIT_CONFIG_VALUE_0: `Authorization: Basic ${btoa(`robot:${token}`)}`,
    },
    stop,
    async create(project) {
      await api('acme', 'POST', '/user/repos', { name: project.split('/')[1], default_branch: 'main' });
      for (const user of ['robot', 'reviewer'])
        await api('acme', 'PUT', `/repos/${project}/collaborators/${user}`, { permission: 'write' });
    },
    fork: async (project) => (await api('robot', 'POST', `/repos/${project}/forks`, {})).full_name,
    pullRequests: async (project) =>
      (await api('acme', 'GET', `/repos/${project}/pulls?state=all&limit=50`)).map((pull) => ({
        number: pull.number,
        url: pull.html_url,
        title: pull.title,
        body: pull.body,
        branch: pull.head.label,
        head: pull.head.sha,
        state: stateOf(pull),
      })),
    issues: (project) => api('acme', 'GET', `/repos/${project}/issues?state=all&type=issues`),
    setCheck: (project, commit, context, passes, description) =>
      api('acme', 'POST', `/repos/${project}/statuses/${commit}`, {
        context,
        description,
        state: passes ? 'success' : 'failure',
      }),
    requestChanges: (project, number, body, { comment, by = 'reviewer' }) =>
      api(by, 'POST', `/repos/${project}/pulls/${number}/reviews`, {
        event: 'REQUEST_CHANGES',
        body,
        comments: comment ? [{ path: comment.path, new_position: comment.line, body: comment.text }] : [],
      }),
    close: (project, number) => api('acme', 'PATCH', `/repos/${project}/pulls/${number}`, { state: 'closed' }),
    async merge(project, number) {
      // It refuses while it checks the pull request, which it does after every push to either branch.
      await until(() =>
        api('acme', 'POST', `/repos/${project}/pulls/${number}/merge`, { Do: 'merge' }).then(
          () => true,
          (error) =>
            error.message.includes('try again later') ? untilConflict(project, number, false) : Promise.reject(error),
        ),
      );
    },
    untilConflict,
  };
}
