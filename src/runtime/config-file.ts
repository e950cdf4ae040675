// What config.yaml may hold.

import { access } from 'node:fs/promises';
import { z } from 'zod';
import { MAX_APPROVER_KEYS } from '../contracts/approvers.ts';
import { dialectNames, toolModes, transports } from '../contracts/config.ts';
import { hasCode } from '../contracts/errors.ts';
import { capabilities } from '../contracts/model.ts';
import { MAX_CONCURRENCY } from '../contracts/protocol/run-state.ts';
import { readYamlFile } from '../plan/yaml-file.ts';

const Text = z.string().trim().min(1);
const TextOrNumber = z.union([z.string(), z.number().transform(String)]);
const Dollars = z.number().min(0);
const ModelNames = z.union([Text.transform((name) => [name]), z.array(Text).min(1).max(8)]);

export const BaseUrl = Text.superRefine((text, context) => {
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
  headers: z.record(z.string(), TextOrNumber).optional(),
  caFile: Text.optional(),
  proxy: z.union([z.url({ protocol: /^https?$/ }), z.literal(false)]).optional(),
  idleSeconds: z.number().positive().max(86_400).optional(),
  cachesPrompts: z.boolean().optional(),
  models: z.record(z.string(), ModelSection).optional(),
});

const McpSection = z.strictObject({
  command: Text,
  args: z.array(TextOrNumber).default([]),
  env: z.record(z.string(), TextOrNumber).optional(),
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
  concurrency: z.int().min(1).max(MAX_CONCURRENCY).optional(),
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
export type ConfigFile = z.infer<typeof ConfigFile>;

export async function readConfigFile(file: string): Promise<ConfigFile> {
  const missing = await access(file).then(
    () => false,
    (error) => hasCode(error, 'ENOENT', 'ENOTDIR'),
  );
  return missing ? {} : readYamlFile(file, ConfigFile, 'configuration');
}

/** The address is stored with each run and shown in messages, so it may hold no secret. */
function faultOfBaseUrl(text: string): string | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return 'must be an address such as http://localhost:8080/v1';
  const url = new URL(text);
  if (url.username || url.password) return 'must hold no password: give the key in a variable, or use `headers`';
  const others = [...url.searchParams.keys()].filter((name) => name !== 'api-version');
  return others.length > 0 || url.hash ? 'may have no query but api-version: remove the rest' : undefined;
}
