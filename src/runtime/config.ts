import { access } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { z } from 'zod';
import { MAX_APPROVER_KEYS } from '../contracts/approvers.ts';
import {
  ANTHROPIC_URL,
  type Config,
  dialectNames,
  ENV_PROVIDER,
  OPENAI_URL,
  type Provider,
  type Proxies,
  type Setting,
  toolModes,
  transports,
} from '../contracts/config.ts';
import { hasCode, UsageError } from '../contracts/errors.ts';
import { capabilities } from '../contracts/model.ts';
import { readYamlFile } from '../plan/yaml-file.ts';

type Env = Record<string, string | undefined>;

const DEFAULT_CONCURRENCY = 8;
const DEFAULT_MCP_RUNS = 10;
const VARIABLE = /\$\{(\w+)\}/g;

const Text = z.string().trim().min(1);
const Dollars = z.number().min(0);
const ModelNames = z.union([Text.transform((name) => [name]), z.array(Text).min(1).max(8)]);

const BaseUrl = Text.superRefine((text, context) => {
  const message = faultOfBaseUrl(text);
  if (message) context.addIssue({ code: 'custom', message });
}).transform((text) => text.replace(/(\/chat\/completions|\/responses|(?<=\/v1)\/messages)?\/*(?=\?|$)/, ''));

const ModelSection = z.strictObject({
  contextTokens: z.int().min(2048).optional(),
  maxOutputTokens: z.int().min(16).optional(),
  price: z
    .strictObject({ input: Dollars, cachedInput: Dollars.optional(), cacheWrite: Dollars.optional(), output: Dollars })
    .transform((price) => ({ ...price, cachedInput: price.cachedInput ?? price.input }))
    .optional(),
  transport: z.enum(transports).optional(),
  toolMode: z.enum(toolModes).optional(),
  flex: z.boolean().optional(),
  extraBody: z.record(z.string(), z.json()).optional(),
});

const ProviderSection = ModelSection.extend({
  baseUrl: BaseUrl,
  dialect: z.enum(dialectNames).optional(),
  keyEnv: Text.regex(/^[A-Z_][A-Z0-9_]*$/, 'must name an environment variable, in capitals, not hold a key').optional(),
  headers: z.record(z.string(), z.union([z.string(), z.number().transform(String)])).optional(),
  caFile: Text.optional(),
  proxy: z.union([z.url({ protocol: /^https?$/ }), z.literal(false)]).optional(),
  idleSeconds: z.number().positive().max(86_400).optional(),
  cachesPrompts: z.boolean().optional(),
  models: z.record(z.string(), ModelSection).optional(),
});

const McpSection = z.strictObject({
  command: Text,
  args: z.array(z.union([z.string(), z.number().transform(String)])).default([]),
  env: z.record(z.string(), z.union([z.string(), z.number().transform(String)])).optional(),
  readOnly: z.array(Text).default([]),
  roles: z
    .array(z.enum(['subagent', 'researcher', 'auditor', 'verifier', 'migrator', 'lead']))
    .default(['subagent', 'researcher']),
  timeoutSeconds: z.number().positive().max(3600).default(60),
});

const ConfigFile = z.strictObject({
  mcpServers: z.record(z.string().regex(/^[\w-]{1,30}$/), McpSection).optional(),
  store: Text.optional(),
  temporalBin: Text.optional(),
  concurrency: z.int().min(1).max(1000).optional(),
  flex: z.boolean().optional(),
  providers: z.record(z.string(), ProviderSection).optional(),
  models: z
    .strictObject({
      default: ModelNames,
      explore: ModelNames,
      edit: ModelNames,
      verify: ModelNames,
      plan: ModelNames,
      embed: ModelNames,
      rerank: ModelNames,
      panel: ModelNames,
    })
    .partial()
    .optional(),
  overridable: z.array(z.enum(capabilities)).optional(),
  webhook: Text.optional(),
  approvers: z.strictObject({ file: Text, required: z.int().min(1).max(MAX_APPROVER_KEYS).default(1) }).optional(),
  mcp: z
    .strictObject({
      budgetUsd: z.number().positive(),
      budgetTokens: z.int().positive(),
      maxRuns: z.int().min(0),
      playbooks: z.array(Text).max(100),
    })
    .partial()
    .optional(),
});
type ConfigFile = z.infer<typeof ConfigFile>;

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

async function readConfigFile(file: string): Promise<ConfigFile> {
  const missing = await access(file).then(
    () => false,
    (error) => hasCode(error, 'ENOENT', 'ENOTDIR'),
  );
  return missing ? {} : readYamlFile(file, ConfigFile, 'configuration');
}

function providersOf(saved: ConfigFile, env: Env, home: string): Provider[] {
  const named = Object.entries(saved.providers ?? {}).map(([name, section]): Provider => {
    if (name === ENV_PROVIDER || !/^[a-z][\w.-]*$/i.test(name)) {
      const rule = `Use letters, digits and dashes, and not "${ENV_PROVIDER}", which stands for OPENAI_BASE_URL.`;
      throw new UsageError(`A provider in ${join(home, 'config.yaml')} cannot be named "${name}". ${rule}`);
    }
    const key = section.keyEnv && read(env, section.keyEnv);
    return { ...section, name, key, caFile: locate(section.caFile, home), ...fillHeaders(section.headers, env) };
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
    { ...server, env: fillHeaders(server.env, env).headers, cwd: home },
  ]);
  return Object.fromEntries(servers);
}

function envBaseUrl(env: Env, variable: string): string | undefined {
  const parsed = BaseUrl.optional().safeParse(read(env, variable));
  if (parsed.success) return parsed.data;
  throw new UsageError(`${variable} ${parsed.error.issues[0]?.message}.`);
}

/** The address is stored with each run and shown in messages, so it may hold no secret. */
function faultOfBaseUrl(text: string): string | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return 'must be an address such as http://localhost:8080/v1';
  const url = new URL(text);
  if (url.username || url.password) return 'must hold no password: give the key in a variable, or use `headers`';
  const others = [...url.searchParams.keys()].filter((name) => name !== 'api-version');
  return others.length > 0 || url.hash ? 'may have no query but api-version: remove the rest' : undefined;
}

function fillHeaders(headers: Record<string, string> = {}, env: Env): Pick<Provider, 'headers' | 'unsetVariables'> {
  const unsetVariables: string[] = [];
  const fill = (_: string, variable: string) => {
    const value = read(env, variable);
    if (!value) unsetVariables.push(variable);
    return value ?? '';
  };
  const filled = Object.entries(headers).map(([name, value]) => [name, value.replace(VARIABLE, fill)]);
  return { headers: Object.fromEntries(filled), unsetVariables };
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
  return /^~([\\/]|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(base, path);
}
