import { expect, test } from 'vitest';
import { Session } from '../../src/client/session.ts';
import { issueDestination, pullDestination } from '../../src/effects/destination.ts';
import { findProject } from '../../src/effects/forges/project.ts';
import { openPullRequest } from '../../src/effects/open-pull-request.ts';
import { kinds } from '../../src/kinds/index.ts';
import { prepareLaunch } from '../../src/launch/launch.ts';
import { startGitHub } from '../support/github.ts';
import { migrationFile } from '../support/migration.ts';
import { commitAll, runGit, tempFolder, tempRepository } from '../support/repository.ts';

function cloneOf(address) {
  const repository = tempRepository({ 'a.txt': 'old\n' });
  runGit(repository, 'remote', 'add', 'origin', address);
  return { repository, commit: runGit(repository, 'rev-parse', 'HEAD') };
}

async function setUp(name = 'acme/shop', around?) {
  const github = await startGitHub(around);
  return { github, origin: cloneOf(`git@github.com:${name}.git`), env: { ...github.env, GITHUB_REPOSITORY: '' } };
}

test.each([
  ['https://github.com/acme/shop', 'https://api.github.com', 'acme/shop'],
  ['git@git.example.com:acme/shop.git', 'https://git.example.com/api/v3', 'acme/shop'],
  ['git@work-alias:acme/mirror.git', 'https://api.github.com', 'acme/workflows'],
])('with the remote %s and another GITHUB_REPOSITORY, the project at %s is %s', async (address, api, repository) => {
  const env = { GITHUB_API_URL: api, GITHUB_REPOSITORY: 'acme/workflows' };

  expect(await findProject(cloneOf(address), env)).toEqual({ api, repository });
});

test.each([
  ['git@gitlab.com:acme/platform/shop.git', {}, 'gitlab https://gitlab.com/api/v4 acme/platform/shop'],
  [
    'ssh://git@git.example.com:2222/a/b/c',
    { GITLAB_HOST: 'git.example.com' },
    'gitlab https://git.example.com/api/v4 a/b/c',
  ],
  [
    'https://me:secret@example.com/git/a/b.git',
    { GITEA_SERVER_URL: 'https://example.com/git/' },
    'gitea https://example.com/git/api/v1 a/b',
  ],
  [
    'http://example.com:3000/a/b',
    { GITLAB_HOST: 'http://example.com', GITEA_SERVER_URL: 'http://example.com:3000' },
    'gitea http://example.com:3000/api/v1 a/b',
  ],
  ['https://gitlab.com/a/mirror', { GITHUB_REPOSITORY: 'a/b' }, 'github https://api.github.com a/b'],
  [
    'https://gitlab.com/a/own',
    { GITHUB_REPOSITORY: 'a/b', GITLAB_TOKEN: 'token' },
    'gitlab https://gitlab.com/api/v4 a/own',
  ],
])('the remote %s, with %j, is the project %s', async (address, env, expected) => {
  const { forge = 'github', api, repository } = await findProject(cloneOf(address), env);

  expect(`${forge} ${api} ${repository}`).toBe(expected);
});

test.each([
  ['https://gitlab.example.com/a/b', { GITLAB_TOKEN: 'token', GITEA_TOKEN: 'token' }],
  ['https://gitlab.com/a/b', { GITLAB_TOKEN: 'token', GITLAB_HOST: 'git.example.com' }],
  ['https://git.example.com:8443/a/b', { GITEA_TOKEN: 'token', GITEA_SERVER_URL: 'https://git.example.com' }],
  ['https://gitlab.com/a/../b', { GITLAB_TOKEN: 'token' }],
])('the remote %s gets no token from %j', async (address, env) => {
  await expect(findProject(cloneOf(address), env)).rejects.toThrow('set GITLAB_HOST, GITEA_SERVER_URL or');
});

test("another site's project is never looked for on github.com under the same name", async () => {
  const finding = findProject(cloneOf('https://bitbucket.org/acme/shop'), { GITHUB_API_URL: 'https://api.github.com' });

  await expect(finding).rejects.toThrow('is not on github.com');
});

test('a base that was never pushed is refused at the launch, and one that is ahead is warned of', async () => {
  const { github, origin, env } = await setUp();
  const said = [];
  const session = await Session.open({
    env: { ...env, GITHUB_REPOSITORY: 'acme/workflows', MUSTER_HOME: tempFolder() },
    notify: (line) => said.push(line),
  });
  const options = { path: origin.repository, playbook: migrationFile(), allow: ['push_branch', 'open_pull_request'] };
  const launch = () => prepareLaunch(session, kinds.migration.launch, options, { dryRun: true });
  runGit(origin.repository, 'switch', '--create', 'work/new');
  await expect(launch()).rejects.toThrow('acme/shop has no branch work/new');

  github.projects['acme/shop'].branches['work/new'] = origin.commit;
  commitAll(origin.repository);
  await launch();
  expect(said).toEqual([
    expect.stringContaining('Your work/new has 1 commit that acme/shop lacks'),
    "GITHUB_REPOSITORY names acme/workflows, but the target's own project is acme/shop.",
  ]);

  runGit(origin.repository, 'switch', '--detach');
  await expect(launch()).rejects.toThrow('none is checked out');
});

test("a fork's pull request goes to its parent only if the branch pulls from that, or the variable names it", async () => {
  const { github, origin, env } = await setUp('me/shop');
  github.projects['me/shop'] = { parent: { full_name: 'acme/shop' }, branches: { main: origin.commit } };
  const destination = (GITHUB_REPOSITORY) => pullDestination(origin, 'main', { ...env, GITHUB_REPOSITORY });
  const warnings = [expect.stringContaining('me/shop is a fork')];
  expect(await destination('')).toMatchObject({ project: { repository: 'me/shop' }, warnings });
  expect(await destination('Acme/shop')).toMatchObject({ project: { repository: 'acme/shop' }, warnings: [] });

  runGit(origin.repository, 'remote', 'add', 'upstream', 'https://github.com/acme/shop.git');
  runGit(origin.repository, 'config', 'branch.main.remote', 'upstream');
  expect(await destination('me/shop')).toMatchObject({ project: { repository: 'me/shop' }, warnings: [] });
  const attempt = {
    env,
    key: 'key',
    manifest: { createdAt: new Date().toISOString(), checkout: { branch: 'main' }, snapshot: { origin } },
    actions: [{ kind: 'push_branch', status: 'done', receipt: { data: { branch: 'muster/renew' } } }],
    signal: new AbortController().signal,
  };
  const { plan, title } = await openPullRequest.preview({ title: 'Renew' }, attempt);
  const receipt = await openPullRequest.apply(plan, attempt);

  expect(title).toMatch(/in acme\/shop$/);
  expect(github.pulls).toMatchObject([{ head: 'me:muster/renew', head_repo: 'me/shop', base: 'main' }]);
  expect(receipt.message).toBe('Opened https://example.com/pulls/1');
  expect(await openPullRequest.lookUp(plan, attempt)).toEqual(receipt);
});

test.each([
  ['has no issues', { has_issues: false }, 'has issues turned off'],
  ['is archived', { archived: true }, 'is archived'],
  ['is hidden from the token', undefined, 'no acme/shop that the token may see'],
])('a project that %s is refused', async (_, project, message) => {
  const { github, origin, env } = await setUp();
  github.projects['acme/shop'] = project;

  await expect(issueDestination(origin, env)).rejects.toThrow(message);
});

test('a bad token is refused, but an outage is only warned of', async () => {
  const up = await setUp();
  await expect(issueDestination(up.origin, { ...up.env, GITHUB_TOKEN: 'old' })).rejects.toThrow('does not accept');

  const down = await setUp('acme/shop', () => [502, {}]);
  expect((await issueDestination(down.origin, down.env)).warnings).toEqual([expect.stringMatching(/be checked.*502/)]);
});
