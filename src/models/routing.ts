import { type Config, OPENAI_URL, type Provider } from '../contracts/config.ts';
import { UsageError } from '../contracts/errors.ts';
import { type Capability, capabilities, type PinnedModel, type Price, type Routing } from '../contracts/model.ts';
import { lookUp } from './catalog.ts';
import { dialectOf, isReasoningModel } from './dialects.ts';
import type { ServedModel } from './discovery.ts';
import { settingsOf } from './providers.ts';
import { firstForm } from './transports/form.ts';

/** For a server that does not list its models. Those that serve only one take any name. */
const UNKNOWN_MODEL = 'default';
const DEFAULT_CONTEXT_TOKENS = 128_000;
const OUTPUT_TOKENS = 8192;
const REASONING_OUTPUT_TOKENS = 32_768;
const MAX_NAMES_SHOWN = 20;
/** What OpenAI and Anthropic charge for writing at a breakpoint, as a multiple of the input's rate. */
const CACHE_WRITE_FACTOR = 1.25;

interface ModelChoices {
  flag?: string;
  playbook?: Partial<Record<Capability, string>>;
}

interface Pinning {
  config: Config;
  /** Asks each server once. */
  served(provider: Provider): Promise<ServedModel[] | undefined>;
}

/** Pins a model and its fallbacks for each capability. Undefined when no model is configured. */
export async function routeModels(config: Config, choices: ModelChoices): Promise<Routing | undefined> {
  const [provider] = config.providers;
  if (!provider) return refuseNamedModel(config, choices);
  if (choices.flag && config.overridable.length === 0) {
    throw new UsageError(`--model has no effect, as \`overridable\` in ${config.file} is empty. Change one of them.`);
  }
  const pinning = pinningWith(config);
  let unnamed: Promise<PinnedModel> | undefined;
  const route = async (capability: Capability): Promise<Routing[Capability]> => {
    const names = namesFor(capability, config, choices);
    const [first, ...fallbacks] = await Promise.all(names.map((name) => pinNamed(name, provider, pinning)));
    if (first) return [first, ...fallbacks];
    unnamed ??= pinDefault(provider, pinning);
    return [await unnamed];
  };
  const [explore, edit, verify, plan] = await Promise.all([
    route('explore'),
    route('edit'),
    route('verify'),
    route('plan'),
  ]);
  return { explore, edit, verify, plan };
}

function namesFor(capability: Capability, config: Config, { flag, playbook }: ModelChoices): string[] {
  const open = config.overridable.includes(capability);
  const single = (open && flag) || playbook?.[capability] || (open && config.envModel);
  if (single) return [single];
  return config.models[capability] ?? config.models.default ?? (config.envModel ? [config.envModel] : []);
}

/** A playbook's wish for a model is no reason to refuse a run on its rules alone, but the user's own is. */
function refuseNamedModel(config: Config, { flag }: ModelChoices): undefined {
  const [name] = capabilities.flatMap((capability) => namesFor(capability, config, { flag }));
  if (!(flag ?? name)) return undefined;
  const next = `Set OPENAI_API_KEY, ANTHROPIC_API_KEY or OPENAI_BASE_URL, or add a provider to ${config.file}.`;
  throw new UsageError(`The model "${flag ?? name}" is named, but no server is. ${next}`);
}

/** One model by its name, outside the capabilities. */
export function pinModel(config: Config, name: string): Promise<PinnedModel> {
  const [provider] = config.providers;
  if (!provider)
    throw new UsageError(`The model "${name}" is named, but no server is. Add a provider to ${config.file}.`);
  return pinNamed(name, provider, pinningWith(config));
}

function pinningWith(config: Config): Pinning {
  const listings = new Map<Provider, ReturnType<Pinning['served']>>();
  return {
    config,
    served(provider) {
      const listing =
        listings.get(provider) ??
        import('./discovery.ts').then(({ servedModels }) => servedModels(provider, config.proxies));
      listings.set(provider, listing);
      return listing;
    },
  };
}

function pinNamed(name: string, firstProvider: Provider, pinning: Pinning): Promise<PinnedModel> {
  const { providers } = pinning.config;
  const provider = providers.find((each) => name.startsWith(`${each.name}/`));
  if (!provider) {
    // OpenAI serves no Claude, so with both keys set the name is enough.
    const isClaude = name.startsWith('claude-') && firstProvider.baseUrl === OPENAI_URL;
    return pin((isClaude && providers.find(({ dialect }) => dialect === 'anthropic')) || firstProvider, name, pinning);
  }
  const model = name.slice(provider.name.length + 1);
  if (!model) throw new UsageError(`"${name}" names a provider but no model. Add the model's name after the slash.`);
  return pin(provider, model, pinning);
}

async function pinDefault(provider: Provider, pinning: Pinning): Promise<PinnedModel> {
  const { defaultModel, credentials } = dialectOf(provider);
  if (defaultModel) return pin(provider, defaultModel, pinning);
  const server = `The model server at ${provider.baseUrl}`;
  if (credentials) throw new UsageError(`${server} has many models. Choose one with --model or MUSTER_MODEL.`);
  const served = (await pinning.served(provider)) ?? [{ name: UNKNOWN_MODEL }];
  const [only] = served;
  if (only && served.length === 1) return pin(provider, only.name, pinning);
  if (!only) throw new UsageError(`${server} has no model. Load one there, then try again.`);
  const names = served.slice(0, MAX_NAMES_SHOWN).map(({ name }) => name.replace(/\p{C}/gu, '').slice(0, 100));
  const list = names.join(', ') + (served.length > names.length ? ', …' : '');
  throw new UsageError(`${server} has ${served.length} models: ${list}. Choose one with --model or MUSTER_MODEL.`);
}

async function pin(provider: Provider, name: string, pinning: Pinning): Promise<PinnedModel> {
  const settings = settingsOf(provider, name);
  const known = await lookUp(provider, name);
  const contextTokens =
    settings.contextTokens ??
    known.contextTokens ??
    (await servedWindow(provider, name, pinning)) ??
    DEFAULT_CONTEXT_TOKENS;
  const usual = isReasoningModel(name) ? REASONING_OUTPUT_TOKENS : OUTPUT_TOKENS;
  const maxOutputTokens = settings.maxOutputTokens ?? Math.min(usual, Math.floor(contextTokens / 4));
  if (maxOutputTokens > contextTokens / 2) {
    const sizes = `maxOutputTokens (${maxOutputTokens}) takes over half of the window of ${name} (${contextTokens})`;
    throw new UsageError(`${sizes}. Lower it, or raise contextTokens, in config.yaml.`);
  }
  const given =
    settings.price && firstForm(provider, name).marksCache ? withCacheWrite(settings.price) : settings.price;
  const price = given ?? known.price ?? null;
  const flex = settings.flex ?? (pinning.config.flex && dialectOf(provider).hasFlex);
  const { baseUrl } = provider;
  return { provider: provider.name, name, baseUrl, contextTokens, maxOutputTokens, price, ...(flex && { flex }) };
}

/** The window that one's own server was started with. One that serves a single model takes any name for it. */
async function servedWindow(provider: Provider, name: string, pinning: Pinning): Promise<number | undefined> {
  if (dialectOf(provider).priceList) return undefined;
  const served = (await pinning.served(provider)) ?? [];
  return served.find((model) => model.name === name || served.length === 1)?.contextTokens;
}

function withCacheWrite(price: Price): Price {
  return { ...price, cacheWrite: price.cacheWrite ?? price.input * CACHE_WRITE_FACTOR };
}
