import { type Config, ENV_PROVIDER, type ModelSettings, type Provider } from '../contracts/config.ts';
import type { PinnedModel } from '../contracts/model.ts';
import { dialectOf } from './dialects.ts';
import { ModelFailure } from './failure.ts';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\x20-\x7e]*$/;

/** This host's settings for a model that may have been pinned elsewhere, or days ago. */
export function providerOf(config: Config, model: PinnedModel): Provider | undefined {
  const configured = config.providers.find(({ name }) => name === model.provider);
  if (configured || model.provider !== ENV_PROVIDER) return configured;
  const key = config.envKey;
  return { name: ENV_PROVIDER, baseUrl: model.baseUrl, key, keyEnv: key && 'OPENAI_API_KEY' };
}

/** Like `providerOf`, but fails unless a call could be made. */
export function usableProviderOf(config: Config, model: PinnedModel): Provider {
  const provider = providerOf(config, model);
  if (!provider) {
    const isBuiltIn = model.provider === 'openai' || model.provider === 'anthropic';
    const orKey = isBuiltIn ? `, or set ${model.provider.toUpperCase()}_API_KEY and not OPENAI_BASE_URL` : '';
    const next = `Add it to ${config.file}${orKey}.`;
    throw misconfigured(`This run uses the provider "${model.provider}" (${model.baseUrl}), unknown here. ${next}`);
  }
  const { baseUrl, key, headers = {}, unsetVariables = [] } = provider;
  const keyEnv = keyVariableOf(provider);
  const [unset] = keyEnv && !key ? [keyEnv] : unsetVariables;
  if (unset) throw misconfigured(`${unset} is not set, and the model server at ${baseUrl} needs it. Set it.`);
  if (key && !HEADER_VALUE.test(key))
    throw misconfigured(`${keyEnv} holds a character that no key has. Copy it again.`);
  const [bad] =
    Object.entries(headers).find(([each, value]) => !HEADER_NAME.test(each) || !HEADER_VALUE.test(value)) ?? [];
  if (bad !== undefined) {
    throw misconfigured(`The header "${bad}" for ${baseUrl} is not plain ASCII on one line. Correct ${config.file}.`);
  }
  return provider;
}

/** Undefined where no key is needed. A known hosted provider at OPENAI_BASE_URL needs one, unless it is a cloud's. */
function keyVariableOf(provider: Provider): string | undefined {
  if (provider.keyEnv !== undefined || provider.name !== ENV_PROVIDER) return provider.keyEnv;
  const { priceList, credentials } = dialectOf(provider);
  return priceList && !credentials ? 'OPENAI_API_KEY' : undefined;
}

export function settingsOf(provider: Provider, model: string): ModelSettings {
  const own = provider.models?.[model];
  return { ...provider, ...own, extraBody: { ...provider.extraBody, ...own?.extraBody } };
}

export function misconfigured(message: string): ModelFailure {
  return new ModelFailure('misconfigured', message, { billed: false });
}
