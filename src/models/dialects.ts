// What is known beforehand of each provider and each family of models.

import type { DialectName, Provider, TransportName } from '../contracts/config.ts';

export interface Dialect {
  name?: DialectName;
  /** The provider's id in the price data. */
  priceList?: string;
  defaultModel?: string;
  transport: TransportName;
  capField: 'max_tokens' | 'max_completion_tokens';
  /** It caches a prompt's prefix unasked, and charges less for it. */
  cachesPrompts: boolean;
  /** It may cut a long prompt instead of refusing it. */
  mayClip: boolean;
  hasFlex?: true;
  /** It serves its transport's route for counting tokens. */
  countsTokens?: true;
  /** It serves a model at several prices, takes a highest one, and says what each call cost. */
  namesCost?: true;
  /** For a cloud that takes its own credentials: how to give them. */
  credentials?: string;
}

// Ollama ignores max_completion_tokens, and a cap that is ignored would break the budget.
const unknownServer: Dialect = { transport: 'chat', capField: 'max_tokens', cachesPrompts: false, mayClip: true };
const hosted: Dialect = { ...unknownServer, cachesPrompts: true, mayClip: false };
const gpt: Dialect = { ...hosted, capField: 'max_completion_tokens', hasFlex: true };
const claude: Dialect = { ...hosted, cachesPrompts: false, transport: 'messages' };
const anthropic: Dialect = { ...claude, priceList: 'anthropic', defaultModel: 'claude-sonnet-5-5', countsTokens: true };

/** By host and path. The first that matches holds. */
const byAddress: [RegExp, Dialect][] = [
  [
    /^([\w-]+\.)*api\.openai\.com\//,
    {
      ...gpt,
      name: 'openai',
      priceList: 'openai',
      transport: 'responses',
      defaultModel: 'gpt-5.6-terra',
      countsTokens: true,
    },
  ],
  [/^[^/]+\.(openai|cognitiveservices|services\.ai)\.azure\.com\//, { ...gpt, name: 'azure', priceList: 'azure' }],
  [
    /^([\w-]+\.)*openrouter\.ai\//,
    { ...unknownServer, name: 'openrouter', priceList: 'openrouter', hasFlex: true, namesCost: true },
  ],
  [/^api\.deepseek\.com\//, { ...hosted, name: 'deepseek', priceList: 'deepseek' }],
  [/^generativelanguage\.googleapis\.com\//, { ...hosted, name: 'gemini', priceList: 'google', hasFlex: true }],
  [/^api\.anthropic\.com\/$/, { ...anthropic, name: 'anthropic' }],
  // With /v1 it is Anthropic's OpenAI-compatible endpoint.
  [/^api\.anthropic\.com\//, { ...anthropic, transport: 'chat' }],
  [
    /^bedrock-runtime[\w.-]*\.amazonaws\.com\/$/,
    {
      ...claude,
      name: 'bedrock',
      priceList: 'aws',
      credentials: 'Check that `aws sts get-caller-identity` works here, and that this identity may invoke the model.',
    },
  ],
  [
    /^([\w-]+-)?aiplatform(\.\w+\.rep)?\.googleapis\.com\/(v1)?$/,
    {
      ...claude,
      name: 'vertex',
      priceList: 'google',
      credentials:
        'Run `gcloud auth application-default login`, and set GOOGLE_CLOUD_PROJECT to a project that has the model.',
    },
  ],
];

export function dialectOf({ baseUrl, dialect }: Pick<Provider, 'baseUrl' | 'dialect'>): Dialect {
  const { hostname, pathname } = new URL(baseUrl);
  const known = byAddress.find(([address, { name }]) =>
    dialect ? name === dialect : address.test(hostname + pathname),
  );
  return known?.[1] ?? unknownServer;
}

const REASONING = [
  /(^|[/.])(o\d|gpt-([5-9]|oss))/,
  /reason|think|[-/]r1\b|qwq|qwen-?3|magistral|minimax-m|nemotron/,
  /gemini-(2\.5|[3-9]|(pro|flash)-latest)|deepseek-(v[4-9]|flash|pro)|grok-[3-9]|glm-(4\.[5-9]|[5-9])|kimi-k(2\.[5-9]|[3-9])/,
  /claude-[a-z]+-([5-9]|preview)|claude-[5-9]/,
];

/** Such a model spends part of its output cap on thought that is never shown, whether asked to or not. */
export function isReasoningModel(name: string): boolean {
  return REASONING.some((family) => family.test(name.toLowerCase()));
}

/** GPT-5.6 and later. They cache only at breakpoints, and watch for misuse by user. */
export function isRecentGpt(name: string): boolean {
  const [, major, minor = 0] = /(?:^|[/.])gpt-(\d)(?:\.(\d+))?(?!\d)/i.exec(name) ?? [];
  return Number(major) > 5 || (Number(major) === 5 && Number(minor) >= 6);
}
