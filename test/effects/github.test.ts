import { expect, test } from 'vitest';
import { UsageError } from '../../src/contracts/errors.ts';
import { createIssue } from '../../src/effects/create-issue.ts';
import { RateLimited } from '../../src/effects/forges/errors.ts';
import { tokenOf } from '../../src/effects/forges/index.ts';
import { Pace } from '../../src/effects/forges/pace.ts';
import { findProject } from '../../src/effects/forges/project.ts';
import { startGitHub } from '../support/github.ts';
import { runGit, tempRepository } from '../support/repository.ts';

async function issueAt(around?) {
  const github = await startGitHub(around);
  const plan = { api: github.env.GITHUB_API_URL, repository: 'acme/shop', title: 'Once', body: '' };
  const manifest = { createdAt: new Date().toISOString() };
  const occasion = { env: github.env, key: 'key', manifest, signal: new AbortController().signal };
  return { github, apply: () => createIssue.apply(plan, occasion), lookUp: () => createIssue.lookUp(plan, occasion) };
}

test('an issue is found behind more pages than GitHub lets be asked for by number', async () => {
  const { github, apply, lookUp } = await issueAt();
  expect(await lookUp()).toBeUndefined();
  const receipt = await apply();
  github.issues.push(...Array.from({ length: 1200 }, () => ({ number: 0, html_url: '', body: null })));

  expect(await lookUp()).toEqual(receipt);
});

test('a short rate limit is waited out, and the issue is opened once', async () => {
  const limits = [
    [403, { message: 'A secondary rate limit' }, { 'retry-after': '0' }],
    [429, {}, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' }],
  ];
  const { github, apply } = await issueAt((_, carryOut) => limits.shift() ?? carryOut());

  await apply();
  expect([limits, github.issues.length]).toEqual([[], 1]);
});

test.each([
  ['a long rate limit', { 'retry-after': '3600' }, 1, /rate limit lasts until/],
  ['a rate limit that does not lift', { 'retry-after': '0' }, 4, /rate limit lasts/],
  ['a missing permission', { 'x-ratelimit-remaining': '99' }, 1, /403.*Not accessible"}$/],
])('%s says that nothing was done', async (_, headers, tries, message) => {
  let requests = 0;
  const { apply } = await issueAt(() => ++requests && [403, { message: 'Not accessible' }, headers]);

  const error = await apply().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect([error.message, requests]).toEqual([expect.stringMatching(message), tries]);
});

test('the writes of all runs go one at a time, a second apart, and none is sent while a limit lasts', async () => {
  const times = [];
  const { apply } = await issueAt((_, carryOut) =>
    times.push(Date.now()) < 3 ? carryOut() : [429, {}, { 'retry-after': '3600' }],
  );

  const outcomes = await Promise.allSettled(Array.from({ length: 40 }, apply));
  expect(times).toHaveLength(3);
  expect(Math.min(times[1] - times[0], times[2] - times[1])).toBeGreaterThanOrEqual(990);
  expect(outcomes.filter(({ reason }) => reason instanceof RateLimited)).toHaveLength(38);
});

test("a write beyond the hour's allowance is put off until the first is an hour old", async () => {
  const pace = new Pace('GitHub', { gapMs: 0, perHour: 2 });
  const write = () =>
    pace.write(async () => 'sent', { untilMs: Date.now() + 1000, signal: new AbortController().signal });

  expect([await write(), await write()]).toEqual(['sent', 'sent']);
  const { untilMs } = await write().catch((error) => error);
  expect((untilMs - Date.now()) / 60_000).toBeCloseTo(60, 0);
});

test("the project is found over GitHub's SSH port for firewalls, and an empty variable is an unset one", async () => {
  const repository = tempRepository();
  runGit(repository, 'remote', 'add', 'origin', 'ssh://git@ssh.github.com:443/acme/shop.git');

  expect(await findProject({ repository }, { GITHUB_API_URL: '' })).toEqual({
    api: 'https://api.github.com',
    repository: 'acme/shop',
  });
});

test('a token that was pasted with a line break is refused without being quoted', () => {
  expect(tokenOf({}, { GITHUB_TOKEN: 'token\n' })).toBe('token');
  expect(() => tokenOf({}, { GITHUB_TOKEN: 'half\nhalf' })).toThrow(/^The token for GitHub holds a character/);
});
