import type { Capability, Price } from './model.ts';

export const transports = ['chat', 'responses', 'messages'] as const;
export type TransportName = (typeof transports)[number];

/** `json` constrains replies by a JSON schema, for servers without dependable tool calling. */
export const toolModes = ['native', 'json'] as const;
export type ToolMode = (typeof toolModes)[number];

export const dialectNames = [
  'openai',
  'azure',
  'openrouter',
  'deepseek',
  'gemini',
  'anthropic',
  'bedrock',
  'vertex',
] as const;
export type DialectName = (typeof dialectNames)[number];

export const OPENAI_URL = 'https://api.openai.com/v1';
export const ANTHROPIC_URL = 'https://api.anthropic.com';

/** The name of the provider that OPENAI_BASE_URL makes. */
export const ENV_PROVIDER = 'env';

/** What a provider sets for all its models, or for one. Whatever is absent has a default that depends on the server. */
export interface ModelSettings {
  contextTokens?: number;
  maxOutputTokens?: number;
  price?: Price;
  transport?: TransportName;
  toolMode?: ToolMode;
  flex?: boolean;
  /** Added to the body of every request. */
  extraBody?: Record<string, unknown>;
}

export interface Provider extends ModelSettings {
  name: string;
  baseUrl: string;
  /** Whose API it is, where the address does not tell. */
  dialect?: DialectName;
  /** The variable that holds the key. Absent where the server needs none. */
  keyEnv?: string;
  key?: string;
  headers?: Record<string, string>;
  /** The variables that `headers` name and the environment lacks. */
  unsetVariables?: string[];
  /** An absolute path. */
  caFile?: string;
  /** An address, or false for none. Absent: as the environment says. */
  proxy?: string | false;
  /** How long the server may stay silent. */
  idleSeconds?: number;
  cachesPrompts?: boolean;
  models?: Record<string, ModelSettings>;
}

/** The environment's HTTP_PROXY, HTTPS_PROXY and NO_PROXY; empty where unset. */
export interface Proxies {
  httpProxy: string;
  httpsProxy: string;
  noProxy: string;
}

/** A program that offers tools over its standard input and output. */
export interface McpServer {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  /** Every other tool of its counts as a side effect. */
  readOnly: string[];
  /** Who holds those. */
  roles: string[];
  timeoutSeconds: number;
}

/** One setting as `muster doctor` shows it. It never holds a key. */
export interface Setting {
  name: string;
  value: string;
  /** An environment variable, the configuration file's path, or "default". */
  source: string;
}

/** What a coding agent may do through `muster mcp`. */
export interface McpSettings {
  /** The ceilings of each run. */
  budgetUsd?: number;
  budgetTokens?: number;
  /** How many runs one server may launch. */
  maxRuns: number;
  /** The absolute paths of the playbooks on offer beside the built-in ones. */
  playbooks: string[];
}

/** Holds keys, so it is never stored, logged or sent to a workflow. */
export interface Config {
  home: string;
  /** The path of config.yaml, whether or not it exists. */
  file: string;
  /** An absolute folder, or an s3:// address. */
  store: string;
  temporalBin?: string;
  concurrency: number;
  /** Whether to ask for the flex tier wherever a provider has one. */
  flex?: boolean;
  /** The first one serves the model names that name no provider. */
  providers: Provider[];
  /** OPENAI_API_KEY, for a run that was launched under an OPENAI_BASE_URL which this host lacks. */
  envKey?: string;
  /** MUSTER_MODEL. */
  envModel?: string;
  /** Model names: the first choice, then its fallbacks. */
  models: Partial<Record<Capability | 'default' | 'embed' | 'rerank' | 'panel', string[]>>;
  /** The capabilities whose model a flag may replace. */
  overridable: Capability[];
  mcpServers: Record<string, McpServer>;
  proxies: Proxies;
  /** Whoever knows this address can post to it, so it is kept like a key. */
  webhook?: string;
  /** `file` is an absolute path. */
  approvers?: { file: string; required: number };
  mcp: McpSettings;
  settings: Setting[];
}
