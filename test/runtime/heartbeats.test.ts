import { expect, test } from 'vitest';
import { heartbeatThrottleMs } from '../../src/runtime/worker.ts';

test('heartbeats are held back only where they are billed', () => {
  const cloud = ['muster.a1b2c.tmprl.cloud:7233', 'us-east-1.aws.api.temporal.io:7233'];
  const own = ['127.0.0.1:7233', 'tmprl.cloud.example.com:7233', undefined];

  expect([...cloud, ...own].map(heartbeatThrottleMs)).toEqual([15_000, 15_000, 1000, 1000, 1000]);
});
