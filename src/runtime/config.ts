import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import {
  ANTHROPIC_URL,
  type Config,
  ENV_PROVIDER,
  OPENAI_URL,
  type Provider,
  type Proxies,
  type Setting,
} from '../contracts/config.ts';
import { UsageError } from '../contracts/errors.ts';
import { expandHome } from '../contracts/home.ts';
import { capabilities } from '../contracts/model.ts';
import { BaseUrl, type ConfigFile, readConfigFile } from './config-file.ts';

type Env = Record<string, string | undefined>;

const DEFAULT_CONCURRENCY = 8;
const DEFAULT_MCP_RUNS = 10;
const VARIABLE = /\$\{(\w+)\}/g;

export async function loadConfig(env: Env = process.env): Promise<Config> {
  const home = homeOf(env);
  const file = join(home, 'config.yaml');
  const saved = await readConfigFile(file);
  const path = (variable: string, inFile?: string) => locate(read(env, variable), '.') ?? locate(inFile, home);
  const config = {
    home,
    file,
    store: path('MUSTER_STORE', saved.store) ?? join(home, 'store'),
    temporalBin: path('MUSTER_TEMPORAL_BIN', saved.temporalBin),
    concurrency: saved.concurrency ?? DEFAULT_CONCURRENCY,
    flex: saved.flex,
    // A false at the top also frees the runs that were launched with the flex tier.
    providers: providersOf(saved, env, home).map((each) =>
      saved.flex === false ? { ...each, flex: each.flex ?? false } : each,
    ),
    envKey: read(env, 'OPENAI_API_KEY'),
    envModel: read(env, 'MUSTER_MODEL'),
    models: saved.models ?? {},
    overridable: saved.overridable ?? [...capabilities],
    mcpServers: mcpServersOf(saved, env, home),
    proxies: proxiesOf(env),
    webhook: webhookOf(saved, env, file),
    approvers: saved.approvers && { ...saved.approvers, file: locate(saved.approvers.file, home) ?? '' },
    mcp: {
      maxRuns: DEFAULT_MCP_RUNS,
      ...saved.mcp,
      playbooks: saved.mcp?.playbooks?.flatMap((playbook) => locate(playbook, home) ?? []) ?? [],
    },
  };
  return { ...config, settings: settingsOf(config, saved, env) };
}

export function homeOf(env: Env): string {
  return locate(read(env, 'MUSTER_HOME'), '.') ?? envPaths('muster', { suffix: '' }).data;
}

function providersOf(saved: ConfigFile, env: Env, home: string): Provider[] {
  const named = Object.entries(saved.providers ?? {}).map(([name, section]): Provider => {
    if (name === ENV_PROVIDER || !/^[a-z][\w.-]*$/i.test(name)) {
      const rule = `Use letters, digits and dashes, and not "${ENV_PROVIDER}", which stands for OPENAI_BASE_URL.`;
      throw new UsageError(`A provider in ${join(home, 'config.yaml')} cannot be named "${name}". ${rule}`);
    }
    const key = section.keyEnv && read(env, section.keyEnv);
    const { filled: headers, unset: unsetVariables } = fillVariables(section.headers, env);
    return { ...section, name, key, caFile: locate(section.caFile, home), headers, unsetVariables };
  });
  const key = read(env, 'OPENAI_API_KEY');
  const baseUrl = envBaseUrl(env, 'OPENAI_BASE_URL');
  if (baseUrl) return [{ name: ENV_PROVIDER, baseUrl, key, keyEnv: key && 'OPENAI_API_KEY' }, ...named];
  // Someone who lists providers has chosen where the code may go: a key left in the shell adds none.
  if (named.length > 0) return named;
  const openai = key ? [{ name: 'openai', baseUrl: OPENAI_URL, key, keyEnv: 'OPENAI_API_KEY' }] : [];
  return [...openai, ...anthropicIn(env)];
}

function anthropicIn(env: Env): Provider[] {
  const keyEnv = 'ANTHROPIC_API_KEY';
  const key = read(env, keyEnv);
  if (!key) return [];
  const baseUrl = envBaseUrl(env, 'ANTHROPIC_BASE_URL') ?? ANTHROPIC_URL;
  return [{ name: 'anthropic', dialect: 'anthropic', baseUrl, key, keyEnv }];
}

/** They start in the home, never in a repository, whose own files could decide what a command such as npx runs. */
function mcpServersOf({ mcpServers = {} }: ConfigFile, env: Env, home: string): Config['mcpServers'] {
  const servers = Object.entries(mcpServers).map(([name, server]) => [
    name,
    { ...server, env: fillVariables(server.env, env).filled, cwd: home },
  ]);
  return Object.fromEntries(servers);
}

function envBaseUrl(env: Env, variable: string): string | undefined {
  const parsed = BaseUrl.optional().safeParse(read(env, variable));
  if (parsed.success) return parsed.data;
  throw new UsageError(`${variable} ${parsed.error.issues[0]?.message}.`);
}

/** Replaces each `${NAME}` in the values. */
function fillVariables(values: Record<string, string> = {}, env: Env) {
  const unset: string[] = [];
  const fill = (_: string, variable: string) => {
    const value = read(env, variable);
    if (!value) unset.push(variable);
    return value ?? '';
  };
  const entries = Object.entries(values).map(([name, value]): [string, string] => [
    name,
    value.replace(VARIABLE, fill),
  ]);
  return { filled: Object.fromEntries(entries), unset };
}

/** Checked apart from the schema, so that no message quotes it. */
function webhookOf(saved: ConfigFile, env: Env, file: string): string | undefined {
  const fromEnv = read(env, 'MUSTER_WEBHOOK');
  const address = fromEnv ?? saved.webhook;
  if (address === undefined || (/^https?:\/\//i.test(address) && URL.canParse(address))) return address;
  throw new UsageError(`${fromEnv ? 'MUSTER_WEBHOOK' : `The webhook in ${file}`} must be an http or https address.`);
}

function proxiesOf(env: Env): Proxies {
  const either = (name: string) => read(env, name.toLowerCase()) ?? read(env, name) ?? '';
  const address = (name: string) => either(name).replace(/^(?!\w+:\/\/)(?=.)/, 'http://');
  return { httpProxy: address('HTTP_PROXY'), httpsProxy: address('HTTPS_PROXY'), noProxy: either('NO_PROXY') };
}

function settingsOf(config: Omit<Config, 'settings'>, saved: ConfigFile, env: Env): Setting[] {
  const from = (variable: string) => (read(env, variable) ? variable : undefined);
  const inFile = (value: unknown) => (value === undefined ? 'default' : config.file);
  const setting = (name: string, value: string | undefined, source: string) => (value ? [{ name, value, source }] : []);
  const providerSource = (name: string, keyEnv = '') =>
    saved.providers?.[name]
      ? config.file
      : (from(keyEnv.replace('API_KEY', 'BASE_URL') || 'OPENAI_BASE_URL') ?? keyEnv);
  return [
    setting('home', config.home, from('MUSTER_HOME') ?? 'default'),
    setting('store', config.store, from('MUSTER_STORE') ?? inFile(saved.store)),
    setting('temporalBin', config.temporalBin, from('MUSTER_TEMPORAL_BIN') ?? config.file),
    setting('concurrency', String(config.concurrency), inFile(saved.concurrency)),
    setting('flex', config.flex ? 'true' : undefined, config.file),
    ...config.providers.flatMap(({ name, baseUrl, key, keyEnv }) => [
      setting(`providers.${name}`, baseUrl, providerSource(name, keyEnv)),
      keyEnv ? setting(`providers.${name}.key`, key ? 'set' : 'not set', keyEnv) : [],
    ]),
    setting('model', config.envModel, 'MUSTER_MODEL'),
    ...Object.entries(config.models).map(([name, names]) => setting(`models.${name}`, names.join(', '), config.file)),
    setting('overridable', config.overridable.join(', ') || 'none', inFile(saved.overridable)),
    setting('webhook', config.webhook && 'set', from('MUSTER_WEBHOOK') ?? config.file),
    setting('approvers', config.approvers && `${config.approvers.required} of ${config.approvers.file}`, config.file),
  ].flat();
}

/** An empty variable counts as unset, which is how CI systems pass a secret that is missing. */
function read(env: Env, variable: string): string | undefined {
  return env[variable]?.trim() || undefined;
}

/** Makes a path absolute. An address such as s3://bucket stays as it is. */
function locate(path: string | undefined, base: string): string | undefined {
  if (path === undefined || /^\w+:\/\//.test(path)) return path;
  return resolve(base, expandHome(path));
}
