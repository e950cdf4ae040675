import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readProfile } from '../../src/runtime/temporal/profile.ts';
import { tempFolder } from '../support/repository.ts';

const TOML = `
[profile.default]
address = "plain:7233"

[profile.cloud]
address = "cloud:7233"
namespace = "team"
tls = { client_cert_data = "CERT", client_key_data = "KEY", server_name = "inner" }
grpc_meta = { X_Team = "blue" }
`;

function read(env) {
  const folder = tempFolder({ 'temporal.toml': TOML, 'ca.pem': 'CA' });
  return readProfile({
    TEMPORAL_CONFIG_FILE: join(folder, 'temporal.toml'),
    ...(typeof env === 'function' ? env(folder) : env),
  });
}

test('variables stand over the profile that they name', () => {
  const env = (folder) => ({
    TEMPORAL_PROFILE: 'cloud',
    TEMPORAL_NAMESPACE: 'mine',
    TEMPORAL_ADDRESS: '',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(folder, 'ca.pem'),
    TEMPORAL_GRPC_META_X_RUN: '7',
  });
  const [crt, key, serverRootCACertificate] = ['CERT', 'KEY', 'CA'].map((text) => Buffer.from(text));
  expect(read(env)).toEqual({
    namespace: 'mine',
    connectionOptions: {
      address: 'cloud:7233',
      tls: { serverNameOverride: 'inner', serverRootCACertificate, clientCertPair: { crt, key } },
      metadata: { 'x-team': 'blue', 'x-run': '7' },
    },
  });
});

test.each([
  [{}, undefined],
  [{ TEMPORAL_API_KEY: 'k' }, true],
  [{ TEMPORAL_API_KEY: 'k', TEMPORAL_TLS: 'false' }, false],
  [{ TEMPORAL_TLS: 'true' }, {}],
])('with %j TLS is %j', (env, tls) => expect(read(env).connectionOptions.tls).toEqual(tls));

test('the file can be turned off, and a setting that cannot hold is refused', () => {
  expect(read({ TEMPORAL_CONFIG_FILE: '' }).connectionOptions.address).toBe('localhost:7233');
  expect(() => read({ TEMPORAL_PROFILE: 'other' })).toThrow("'other' not found");
  expect(() => read({ TEMPORAL_PROFILE: 'cloud', TEMPORAL_TLS_CLIENT_KEY_PATH: 'a' })).toThrow('not both');
});
