import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
  S3ServiceException,
} from '@aws-sdk/client-s3';
import pLimit from 'p-limit';
import { messageOf, UsageError } from '../contracts/errors.ts';
import { PacedWrites } from './paced-writes.ts';
import { type Content, keyParts, type Store } from './store.ts';

const CONNECTIONS = 128;
const CONNECT_TIMEOUT_MS = 10_000;
const IDLE_TIMEOUT_MS = 60_000;
const CONFLICT_WAIT_MS = 50;
const MAX_CONFLICTS = 40;
/** A timeout, a conflict with another request, and a rate limit. S3's own `RequestTimeout` comes as a 400. */
const PASSING_STATUSES = [408, 409, 429];
/** Cloudflare R2 takes one write a second to a key, and answers 429 to more. */
const REWRITE_PAUSE_MS = 1050;
const MAX_RATE_LIMITS = 5;
const PARALLEL_DELETES = 32;
const PROBE = '.conditional-put';

/** A store in a bucket. Credentials, region and endpoint come from AWS's standard settings. */
export class S3Store implements Store {
  private readonly client: S3Client;
  private readonly bucket: string;
  private readonly prefix: string;
  private readonly writes = new PacedWrites(REWRITE_PAUSE_MS, (Key, Body) =>
    this.ask(() => this.client.send(new PutObjectCommand({ Bucket: this.bucket, Key, Body }))),
  );
  private probing: Promise<void> | undefined;

  private constructor(readonly location: string) {
    const [, bucket, path = ''] = /^s3:\/\/([a-z0-9][a-z0-9.-]{1,62})(\/.*)?$/.exec(location) ?? [];
    if (!bucket) throw new UsageError(`"${location}" names no bucket. Set MUSTER_STORE to s3://bucket/prefix.`);
    this.bucket = bucket;
    this.prefix = `${path}/`.replace(/\/+/g, '/').slice(1);
    this.client = clientFor(process.env);
  }

  /** Settings that are missing are refused here, since later on a host would wait for them as for an outage. */
  static async open(location: string): Promise<S3Store> {
    const store = new S3Store(location);
    const { region, credentials } = store.client.config;
    const refuse = (lack: string, next: string) => (error: unknown) => {
      throw new UsageError(`Cannot use ${location} without ${lack} (${messageOf(error)}). ${next}`);
    };
    await region().catch(refuse('a region', 'Set AWS_REGION.'));
    await credentials().catch(
      refuse('credentials', 'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.'),
    );
    return store;
  }

  get(key: string): Promise<Buffer | undefined> {
    const command = new GetObjectCommand(this.object(key));
    return this.ask(async () => {
      const found = await this.client.send(command).catch((error) => {
        if (error.name !== 'NoSuchKey') throw error;
      });
      return found?.Body && Buffer.from(await found.Body.transformToByteArray());
    });
  }

  async create(key: string, bytes: Uint8Array | string): Promise<boolean> {
    const { Key } = this.object(key);
    this.probing ??= this.requireConditionalPuts().catch((error) => {
      this.probing = undefined;
      throw error;
    });
    await this.probing;
    return this.putIfAbsent(Key, bytes);
  }

  async put(key: string, bytes: Content): Promise<void> {
    await this.writes.write(this.object(key).Key, bufferOf(bytes));
  }

  async list(folder: string): Promise<string[]> {
    const prefix = `${this.object(folder).Key}/`;
    const names = (await this.keysUnder(prefix, '/')).map((key) => key.slice(prefix.length).replace(/\/$/, ''));
    return names.filter((name) => name !== '' && !name.startsWith('.')).sort();
  }

  async remove(key: string): Promise<void> {
    const { Bucket, Key } = this.object(key);
    const erase = (each: string) => this.ask(() => this.client.send(new DeleteObjectCommand({ Bucket, Key: each })));
    const limit = pLimit(PARALLEL_DELETES);
    // Some servers keep real folders, which stay when they are emptied. So each level goes in turn, the deepest first.
    let level = await this.keysUnder(`${Key}/`);
    while (level.length > 0) {
      await Promise.all(level.map((each) => limit(erase, each)));
      level = [...new Set(level.map(posix.dirname))].filter((folder) => folder.length > Key.length);
    }
    await erase(Key);
  }

  private object(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.bucket, Key: this.prefix + keyParts(key).join('/') };
  }

  private keysUnder(Prefix: string, Delimiter?: string): Promise<string[]> {
    return this.ask(async () => {
      const keys: string[] = [];
      const pages = paginateListObjectsV2({ client: this.client }, { Bucket: this.bucket, Prefix, Delimiter });
      for await (const { Contents = [], CommonPrefixes = [] } of pages) {
        keys.push(
          ...Contents.flatMap(({ Key }) => Key ?? []),
          ...CommonPrefixes.flatMap((under) => under.Prefix ?? []),
        );
      }
      return keys;
    });
  }

  private putIfAbsent(Key: string, bytes: Uint8Array | string): Promise<boolean> {
    const command = new PutObjectCommand({ Bucket: this.bucket, Key, Body: bufferOf(bytes), IfNoneMatch: '*' });
    return this.ask(async () => {
      for (let tries = 1; ; tries++) {
        try {
          await this.client.send(command);
          return true;
        } catch (error) {
          if (statusOf(error) === 412) return false;
          if (statusOf(error) === 501) throw this.unconditional('does not implement');
          // Another write of the key is under way, and may yet fail.
          if (Object(error).name !== 'ConditionalRequestConflict' || tries === MAX_CONFLICTS) throw error;
          await sleep(CONFLICT_WAIT_MS);
        }
      }
    });
  }

  /** A server that ignores the condition would let two attempts both write, and nothing would ever show it. */
  private async requireConditionalPuts(): Promise<void> {
    const tryOnce = () => this.putIfAbsent(this.prefix + PROBE, 'Muster checks that this cannot be overwritten.');
    if (!(await tryOnce()) || !(await tryOnce())) return;
    throw this.unconditional('ignores');
  }

  private unconditional(fault: string): UsageError {
    return new UsageError(
      `The server of ${this.location} ${fault} If-None-Match, so it cannot keep a journal safe. ` +
        'Use one that supports conditional writes.',
    );
  }

  /** Failures get the codes that a disk would give, by which a host knows to wait. */
  private ask<T>(request: () => Promise<T>): Promise<T> {
    return pastRateLimits(request).catch((error) => {
      if (error instanceof UsageError) throw error;
      const cause = `${this.location}: ${messageOf(error) || error.code || error.name}`;
      if (!isRefusal(error)) throw Object.assign(new Error(`Cannot reach ${cause}`), { code: 'EIO' });
      const remedy = 'Check MUSTER_STORE, the AWS credentials, AWS_REGION and AWS_ENDPOINT_URL.';
      throw Object.assign(new UsageError(`Cannot use ${cause.replace(/\.$/, '')}. ${remedy}`), { code: 'EACCES' });
    });
  }
}

/** Another process may have just written the key. The waits differ, so that rivals do not meet again. */
async function pastRateLimits<T>(request: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await request();
    } catch (error) {
      if (statusOf(error) !== 429 || tries === MAX_RATE_LIMITS) throw error;
      await sleep(REWRITE_PAUSE_MS * (1 + Math.random()));
    }
  }
}

function clientFor(env: NodeJS.ProcessEnv): S3Client {
  // The notice is about later versions of the SDK than the one that is pinned.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const hasOwnServer = Boolean(env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL);
  const agent = { keepAlive: true, maxSockets: CONNECTIONS };
  return new S3Client({
    ...(hasOwnServer && { forcePathStyle: true, region: env.AWS_REGION || 'us-east-1' }),
    followRegionRedirects: true,
    // Artifacts and journals carry checksums of their own, and not every server understands AWS's.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: {
      connectionTimeout: CONNECT_TIMEOUT_MS,
      socketTimeout: IDLE_TIMEOUT_MS,
      httpAgent: agent,
      httpsAgent: agent,
    },
  });
}

/** Whether the settings are at fault, rather than the moment. */
function isRefusal(error: Error): boolean {
  const status = statusOf(error) ?? 500;
  const mayPass = status >= 500 || PASSING_STATUSES.includes(status) || error.name === 'RequestTimeout';
  return error.name === 'CredentialsProviderError' || !mayPass;
}

function statusOf(error: unknown): number | undefined {
  return error instanceof S3ServiceException ? error.$metadata.httpStatusCode : undefined;
}

/** The SDK takes an empty string for a stream of unknown length. */
function bufferOf(bytes: Content): Uint8Array {
  if (typeof bytes === 'function') return Buffer.concat(Array.from(bytes(), bufferOf));
  return typeof bytes === 'string' ? Buffer.from(bytes) : bytes;
}
