import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Session } from '../../src/client/session.ts';
import { startConsole } from '../../src/console/server.ts';
import { sharedFolder } from '../support/repository.ts';
import { clientOf } from './support.ts';

let web: ReturnType<typeof clientOf>;
let session: Session;
let stop = async () => {};

beforeAll(async () => {
  const home = sharedFolder();
  session = await Session.open({ env: { ...process.env, MUSTER_HOME: home.path } });
  const { address, close } = await startConsole(session, 0);
  web = clientOf(address);
  stop = () => close().finally(home.remove);
});
afterAll(() => stop());

const statusOf = async (path, options?) => (await web.send(path, options)).status;
const upload = async (name) =>
  `/runs/${(await web.api('/bundles', readFileSync(`test/fixtures/format-1/${name}.muster`))).run}`;

test('nothing is served without the token', async () => {
  expect(web.origin).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  for (const path of ['/', '/page.js', '/page.css', '/api/runs']) {
    expect(await statusOf(`${path}?token=${web.token}`)).toBe(200);
    expect(await statusOf(path)).toBe(401);
    expect(await statusOf(`${path}?token=${'x'.repeat(web.token.length)}`)).toBe(401);
    expect(await statusOf(path, { headers: { authorization: 'Bearer ' } })).toBe(401);
  }
  expect(await statusOf('/api/drafts', { method: 'POST', body: '{}' })).toBe(401);
});

test('another host or origin is refused, even with the token', async () => {
  const withHeaders = (headers) => statusOf(`/api/runs?token=${web.token}`, { headers });
  for (const host of ['example.test', 'localhost.example.test', '127.0.0.1.example.test:80']) {
    expect(await withHeaders({ host })).toBe(403);
  }
  for (const origin of ['http://example.test', 'http://127.0.0.1:1', 'null']) {
    expect(await withHeaders({ origin })).toBe(403);
  }
  expect(await withHeaders({ origin: web.origin })).toBe(200);
  expect(await withHeaders({ host: 'localhost:9000', origin: 'http://localhost:9000' })).toBe(200);
});

test('the page and refusals alike come with a strict policy', async () => {
  for (const path of [`/?token=${web.token}`, '/']) {
    const { headers } = await web.send(path);
    const policy = headers['content-security-policy'];
    for (const rule of ["default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "trusted-types 'none'"]) {
      expect(policy).toContain(rule);
    }
    expect(policy).not.toMatch(/unsafe|\*|https?:/);
    expect(headers).toMatchObject({ 'referrer-policy': 'no-referrer', 'cache-control': 'no-store' });
  }
});

test('bad input is refused with its cause', async () => {
  const refusal = (refused, text) => ({ refused, error: expect.stringContaining(text) });
  expect(await web.api('/runs/nope')).toEqual(refusal(400, 'no run "nope"'));
  expect(await web.api(`/runs/${encodeURIComponent('test/fixtures/format-1/audit.muster')}`)).toEqual(
    refusal(400, 'no run'),
  );
  expect(await web.api('/drafts', Buffer.from('{'))).toEqual(refusal(400, 'not JSON'));
  expect(await web.api('/drafts', { kind: 'audit', sandbox: false })).toEqual(refusal(400, 'sandbox'));
  expect(await web.api('/drafts', { kind: 'audit', path: 'no/such' })).toEqual(refusal(400, 'does not exist'));
  expect(await web.api('/drafts/old/launch', {})).toEqual(refusal(400, 'expired'));
  expect(await web.api('/bundles', Buffer.from('hello'))).toEqual(refusal(400, 'not a bundle'));
  expect(await web.api('/runs/any/actions/a1/decide', { decision: 'approve' })).toEqual(refusal(400, 'digest'));
  await expect(startConsole(session, Number(new URL(web.origin).port))).rejects.toThrow('Choose another --port');
});

test('a bundle is read from a finding down to its call, and stepped through', async () => {
  const run = await upload('audit');
  const [{ id }] = (await web.api(`${run}/findings`)).items;
  const { finding, passages } = await web.api(`${run}/findings/${id}`);
  const [{ evidence, firstLine, lines }] = passages;
  expect(lines[evidence.startLine - firstLine]).toContain(finding.evidence[0].quote);

  const { agents } = await web.api(`${run}/explanation?id=${id}`);
  const call = await web.api(`${run}/calls/${agents[0].calls[0].id}`);
  expect(call.request.messages[0].text).toContain(evidence.quote);

  const done = (await web.api(`${run}/agents`)).items.filter(({ state }) => state === 'done');
  expect(done.map(({ agent }) => agent)).toContain(agents[0].agent);
  expect(await web.api(`${run}/replay?at=0`)).toMatchObject({ at: 0, status: 'running', done: 0 });
  const { status } = await web.api(run);
  expect(await web.api(`${run}/replay?at=9999`)).toMatchObject({ status, done: done.length });
});

test("a bundle's action can be read but not decided", async () => {
  const run = await upload('migration-waiting');
  const { digest, status, files } = await web.api(`${run}/actions/a1`);
  expect([status, files.items[0].hunks]).toEqual(['requested', expect.stringContaining('@@')]);
  expect((await web.api(`${run}/actions/a1/decide`, { decision: 'approve', digest })).error).toContain('only be read');
});
