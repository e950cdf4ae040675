import { onTestFinished } from 'vitest';
import { serve } from '../models/helpers.ts';
import { honestModel } from './audit.ts';
import { call } from './muster.ts';
import { startProvider } from './providers/index.ts';
import { tempFolder, writeFiles } from './repository.ts';

export const PRICE = { input: 2.5, cachedInput: 0.25, cacheWrite: 3.125, output: 15 };
const GPT = 'gpt-5.6-terra';
const CLAUDE = 'claude-sonnet-5-5';
const AWS = { accessKeyId: 'AKIDTEST', secretAccessKey: 'secret', sessionToken: 'session', region: 'eu-west-1' };
const KEY = 'key-of-the-stand-in';

/** For each way to reach a model: the stand-in's format and options, the settings, and the model's name. */
export const ROUTES = {
  chat: ['chat', { key: KEY }, { dialect: 'openai', transport: 'chat', keyEnv: 'KEY' }, GPT],
  responses: ['responses', { key: KEY }, { dialect: 'openai', keyEnv: 'KEY' }, GPT],
  openrouter: ['chat', { key: KEY, openrouter: true }, { dialect: 'openrouter', keyEnv: 'KEY' }, `openai/${GPT}`],
  anthropic: ['messages', { key: KEY }, { dialect: 'anthropic', keyEnv: 'KEY' }, CLAUDE],
  bedrock: ['messages', { platform: 'bedrock', credentials: AWS }, { dialect: 'bedrock' }, `eu.anthropic.${CLAUDE}`],
  vertex: ['messages', { platform: 'vertex', key: KEY }, { dialect: 'vertex' }, CLAUDE],
};

/** Neither cloud's library may look beyond this machine for credentials. */
export const NO_METADATA = { AWS_EC2_METADATA_DISABLED: 'true', METADATA_SERVER_DETECTION: 'none' };

/** Starts the stand-in of a route. Gives it with the configuration and the variables that lead to it. */
export async function startRoute(route, script, options = {}, settings = {}) {
  const [format, own, ownSettings, name] = ROUTES[route];
  const provider = await startProvider(format, script, { price: PRICE, ...own, ...options });
  onTestFinished(() => provider.close());
  const p = { baseUrl: provider.url, price: PRICE, contextTokens: 400_000, ...ownSettings, ...settings };
  const env = {
    ...NO_METADATA,
    KEY,
    AWS_ACCESS_KEY_ID: AWS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: AWS.secretAccessKey,
    AWS_SESSION_TOKEN: AWS.sessionToken,
    AWS_REGION: AWS.region,
    ...(route === 'vertex' && (await googleCredentials())),
  };
  return { provider, config: { providers: { p }, models: { default: `p/${name}` } }, env };
}

/** Federated credentials, which name the service that gives their token. */
async function googleCredentials() {
  const token = JSON.stringify({ access_token: KEY, token_type: 'Bearer', expires_in: 3600 });
  const { url } = await serve((response) => response.writeHead(200, { 'content-type': 'application/json' }).end(token));
  const folder = tempFolder({ subject: 'identity' });
  const credentials = {
    type: 'external_account',
    audience: '//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/p',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: url,
    credential_source: { file: `${folder}/subject` },
  };
  writeFiles(folder, { 'credentials.json': JSON.stringify(credentials) });
  return { GOOGLE_APPLICATION_CREDENTIALS: `${folder}/credentials.json`, GOOGLE_CLOUD_PROJECT: 'project' };
}

/** The built command, with a route's stand-in as its model. */
export async function musterOn(setUp, route, script, options?, settings?) {
  const { provider, config, env } = await startRoute(route, script, options, settings);
  const muster = await setUp(undefined, env);
  writeFiles(muster.env.MUSTER_HOME, { 'config.yaml': JSON.stringify(config) });
  return { ...muster, provider, config };
}

/** Each auditor searches, reads twice and then submits. */
export function fourTurns(request) {
  if (request.isSurvey) return call('submit_result', { summary: 'A program.' });
  if (request.role !== 'auditor' || request.turn >= 3) return { thinkingTokens: 400, ...honestModel(request) };
  const [{ path }] = request.files;
  const startLine = request.turn * 20;
  const look =
    request.turn === 0
      ? call('search', { pattern: 'eval|exec', glob: path })
      : call('read_file', { path, startLine, endLine: startLine + 40 });
  return { thinkingTokens: 100, ...look };
}

/** Files of some 1,500 tokens. Every third has a flaw. */
export function sizableFiles(count) {
  const text = (n) =>
    Array.from({ length: 100 }, (_, line) =>
      line === 50 && n % 3 === 0
        ? `export const run${n} = (input) => eval(input);\n`
        : `export const part${n}x${line} = (input) => String(input) + ${line};\n`,
    ).join('');
  return Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`src/f${String(n).padStart(3, '0')}.js`, text(n)]),
  );
}
