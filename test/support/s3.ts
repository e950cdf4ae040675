import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { until } from './muster.ts';
import { sharedFolder } from './repository.ts';

const credentials = { accessKeyId: 'test-key', secretAccessKey: 'test-secret' };
const PORTS = ['master', 'volume', 'filer', 's3'].flatMap((part) => [`-${part}.port`, `-${part}.port.grpc`]);

/** With these, AWS's SDK reads none of the user's settings and asks nobody for credentials. */
export function awsEnv(endpoint) {
  return {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_SESSION_TOKEN: undefined,
    AWS_PROFILE: undefined,
    AWS_CONTAINER_CREDENTIALS_FULL_URI: undefined,
    AWS_CONTAINER_CREDENTIALS_RELATIVE_URI: undefined,
    AWS_WEB_IDENTITY_TOKEN_FILE: undefined,
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  };
}

/** SeaweedFS on loopback, with the bucket `muster`. Its `weed` must be on PATH. */
export async function startS3() {
  const identity = {
    name: 'test',
    credentials: [{ accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  const folder = sharedFolder({ 's3.json': JSON.stringify({ identities: [identity] }) });
  const ports = await freePorts(PORTS.length);
  const flags = [
    ...['-dir=.', '-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', '-master.volumeSizeLimitMB=64'],
    ...['-volume.max=32', '-master.electionTimeout=1s', '-s3', '-s3.config=s3.json', '-s3.port.iceberg=0'],
    ...['-filer.localSocket=filer.sock', '-s3.localSocket=s3.sock'],
    ...PORTS.map((flag, index) => `${flag}=${ports[index]}`),
  ];
  const env = { PATH: process.env.PATH, HOME: folder.path };
  const server = spawn('weed', ['server', ...flags], { cwd: folder.path, env, stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  server.stderr.on('data', (chunk) => {
    log = `${log}${chunk}`.slice(-2000);
  });
  await once(server, 'spawn').catch(() => {
    folder.remove();
    throw new Error('This suite needs `weed` on PATH: micromamba create -p DIR -c conda-forge seaweedfs');
  });

  const endpoint = `http://127.0.0.1:${ports[PORTS.indexOf('-s3.port')]}`;
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const client = new S3Client({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true });
  async function stop() {
    if (server.kill('SIGKILL')) await once(server, 'exit');
    folder.remove();
  }
  await until(() => client.send(new CreateBucketCommand({ Bucket: 'muster' })).catch(() => false)).catch(async () => {
    await stop();
    throw new Error(`SeaweedFS did not start:\n${log}`);
  });
  return { env: awsEnv(endpoint), stop };
}

/** They lie below those that the system hands out, so no other test's socket takes one before its server has started. */
export async function freePorts(count) {
  const ports = new Set();
  while (ports.size < count) {
    const port = randomInt(12_000, 32_000);
    const probe = createServer().listen(port, '127.0.0.1');
    if (!(await once(probe, 'listening').catch(() => false))) continue;
    await once(probe.close(), 'close');
    ports.add(port);
  }
  return [...ports];
}
