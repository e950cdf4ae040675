import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { auditOf, honestModel } from '../support/audit.ts';
import { startProgram, until, useMuster } from '../support/muster.ts';
import { tempFolder } from '../support/repository.ts';
import { startTemporal } from '../support/temporal.ts';

const setUp = useMuster();
const KEY = 'the-key-of-the-namespace';
const UNAUTHENTICATED = 16;

let temporal: Awaited<ReturnType<typeof startTemporal>>;
beforeAll(async () => {
  temporal = await startTemporal();
});
afterAll(() => temporal.stop());

/** An authority, and what it has signed for the server and for a client. Gives each file's path by its name. */
function certificates() {
  const cwd = tempFolder();
  const make = (name, ...more) => {
    const pair = `req -x509 -newkey rsa:2048 -nodes -keyout ${name}.key -out ${name}.pem -subj /CN=${name}`;
    execFileSync('openssl', [...pair.split(' '), ...more], { cwd, stdio: 'pipe' });
  };
  const signed = '-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:temporal.test';
  make('ca');
  for (const name of ['server', 'client']) make(name, ...signed.split(' '));
  return (name) => join(cwd, name);
}

/** Stands before the real server as Temporal Cloud's edge does. Gives the settings that reach it, but for who one is. */
async function startEdge(path, demands: 'key' | 'certificate') {
  const [key, cert, ca] = ['server.key', 'server.pem', 'ca.pem'].map((name) => readFileSync(path(name)));
  const edge = createSecureServer({ key, cert, ca, requestCert: demands === 'certificate' });
  const behind = connect(`http://${temporal.address}`).on('error', () => {});
  edge.on('session', (session) => onClose.push(() => session.destroy()));
  const onClose = [() => behind.destroy(), () => edge.close()];
  onTestFinished(() => void onClose.map((close) => close()));
  edge.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (demands === 'key' && headers.authorization !== `Bearer ${KEY}`) {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': UNAUTHENTICATED, 'grpc-message': 'Bad key' };
      return stream.respond(refusal, { endStream: true });
    }
    forward(stream, behind.request({ ...headers, ':scheme': 'http' }));
  });
  await once(edge.listen(0, '127.0.0.1'), 'listening');
  return {
    TEMPORAL_ADDRESS: `127.0.0.1:${edge.address().port}`,
    TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: path('ca.pem'),
  };
}

function forward(stream, onward) {
  let trailers = {};
  stream.on('close', () => onward.close(8)).pipe(onward);
  stream.on('wantTrailers', () => stream.sendTrailers(trailers));
  onward.on('error', () => stream.destroy());
  onward.on('trailers', (given) => {
    trailers = given;
  });
  onward.on('response', (headers) => {
    if (stream.destroyed) return;
    const endStream = 'grpc-status' in headers;
    stream.respond(headers, { endStream, waitForTrailers: !endStream });
    if (!endStream) onward.pipe(stream);
  });
}

test.each(['key', 'certificate'])(
  'a command and a worker reach Temporal over TLS with a %s, and not without',
  async (demands) => {
    const path = certificates();
    const reach = await startEdge(path, demands);
    const identity =
      demands === 'key'
        ? { TEMPORAL_API_KEY: KEY }
        : { TEMPORAL_TLS_CLIENT_CERT_PATH: path('client.pem'), TEMPORAL_TLS_CLIENT_KEY_PATH: path('client.key') };
    const { muster, env, model } = await setUp(honestModel, { ...reach, ...identity });
    const worker = startProgram('dist/worker.js', [], { ...env, MUSTER_HOME: tempFolder(), OPENAI_API_KEY: 'worker' });
    await until(() => worker.output.stderr.includes('Serving') || worker.child.exitCode !== null);

    const { code, json, stderr } = await muster(...auditOf(3), '--json');

    expect(code).toBe(0);
    expect(json.findings).toHaveLength(1);
    expect(model.requests.map(({ headers }) => headers.authorization)).toContain('Bearer worker');
    expect(stderr + worker.output.stderr).not.toContain(KEY);
    for (const wrong of [
      { ...reach, TEMPORAL_API_KEY: 'another-key' },
      { ...reach, ...identity, TEMPORAL_TLS_SERVER_CA_CERT_PATH: certificates()('ca.pem') },
    ]) {
      const refused = await (await setUp(honestModel, wrong)).muster(...auditOf(1));
      expect(refused).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/Cannot use the namespace.*\nCheck TEMPORAL_/s),
      });
      expect(refused.stderr).not.toMatch(/another-key|the-key/);
    }
  },
);
