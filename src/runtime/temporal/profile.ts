// Temporal's standard client settings: a profile of temporal.toml, with the TEMPORAL_* variables over it.

import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { NativeConnectionOptions } from '@temporalio/worker';
import { parse } from 'smol-toml';
import { hasCode } from '../../contracts/errors.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';

export type ConnectionOptions = Pick<NativeConnectionOptions, 'address' | 'apiKey' | 'tls' | 'metadata'>;
type Env = NodeJS.ProcessEnv;
type Table = Record<string, unknown>;

/** An empty variable is an unset one, except that an empty TEMPORAL_CONFIG_FILE turns the file off. */
export function readProfile(env: Env): { namespace: string; connectionOptions: ConnectionOptions } {
  const profile = env.TEMPORAL_CONFIG_FILE === '' ? {} : profileInFile(env);
  const text = (key: string) => (env[`TEMPORAL_${key.toUpperCase()}`] || profile[key])?.toString();
  const headers = Object.entries({ ...fieldsOf(profile.grpc_meta), ...variablesUnder('TEMPORAL_GRPC_META_', env) });
  const metadata = Object.fromEntries(
    headers.map(([name, value]) => [name.toLowerCase().replaceAll('_', '-'), String(value)]),
  );
  const apiKey = text('api_key');
  const tls = tlsOf(profile, env) ?? (apiKey === undefined ? undefined : true);
  return {
    namespace: text('namespace') ?? 'default',
    connectionOptions: { address: text('address') ?? 'localhost:7233', apiKey, tls, metadata },
  };
}

function profileInFile(env: Env): Table {
  const { HOME: home = homedir(), APPDATA = '', XDG_CONFIG_HOME, TEMPORAL_PROFILE: name } = env;
  const folders: Table = { win32: APPDATA, darwin: join(home, 'Library/Application Support') };
  const folder = String(folders[process.platform] ?? (XDG_CONFIG_HOME || join(home, '.config')));
  let profiles: Table = {};
  try {
    profiles = fieldsOf(
      parse(readFileSync(env.TEMPORAL_CONFIG_FILE ?? join(folder, 'temporalio/temporal.toml'), 'utf8')).profile,
    );
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
  }
  if (name && !profiles[name]) throw new Error(`Profile '${name}' not found in temporal.toml.`);
  return fieldsOf(profiles[name || 'default']);
}

function tlsOf(profile: Table, env: Env): ConnectionOptions['tls'] {
  const tls = { ...fieldsOf(profile.tls), ...variablesUnder('TEMPORAL_TLS_', env) };
  if (env.TEMPORAL_TLS) tls.disabled = !/^(1|true)$/.test(env.TEMPORAL_TLS);
  if (!profile.tls && Object.keys(tls).length === 0) return undefined;
  if (tls.disabled === true) return false;
  const [crt, key, serverRootCACertificate] = ['client_cert', 'client_key', 'server_ca_cert'].map((name) => {
    const [path, data] = [tls[`${name}_path`], tls[`${name}_data`]];
    if (path && data) throw new Error(`Give ${name}_path or ${name}_data, not both.`);
    return path ? readFileSync(String(path)) : data ? Buffer.from(String(data)) : undefined;
  });
  return {
    serverNameOverride: tls.server_name?.toString(),
    serverRootCACertificate,
    clientCertPair: crt && key && { crt, key },
  };
}

/** By the rest of their names, in lower case. */
function variablesUnder(prefix: string, env: Env): Table {
  const given = Object.entries(env).filter(([name, value]) => name.startsWith(prefix) && value);
  return Object.fromEntries(given.map(([name, value]) => [name.slice(prefix.length).toLowerCase(), value]));
}
