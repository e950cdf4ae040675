import { UsageError } from '../../contracts/errors.ts';
import type { PinnedModel } from '../../contracts/model.ts';
import type { Budget } from '../../contracts/protocol/spending.ts';
import { pinModel } from '../../models/routing.ts';
import type { LaunchContext } from '../kind.ts';

/** Undefined where none is configured. */
export async function pinSearchModel(
  { config }: Pick<LaunchContext, 'config'>,
  use: 'embed' | 'rerank',
  budget: Budget,
): Promise<PinnedModel | undefined> {
  const [name] = config.models[use] ?? [];
  const model = name === undefined ? undefined : await pinModel(config, name);
  if (budget.usd === undefined || !model || model.price) return model;
  throw new UsageError(`--budget-usd cannot be kept, since the price of ${name} is unknown. Give it in config.yaml.`);
}
