import { isDeepStrictEqual } from 'node:util';
import { UsageError } from '../contracts/errors.ts';
import type { Manifest, RunRequest } from '../contracts/manifest.ts';
import type { PinnedModel, Routing } from '../contracts/model.ts';
import type { Budget } from '../contracts/protocol/spending.ts';
import type { LaunchContext } from '../kinds/kind.ts';
import { pinModel, routeModels } from '../models/routing.ts';

export const HOW_TO_ADD_A_MODEL = 'Set OPENAI_API_KEY or ANTHROPIC_API_KEY, or OPENAI_BASE_URL for another server';

/** Null where rules are to run alone. A fork that asks for no other models keeps its parent's. */
export async function chooseModels(
  { config }: LaunchContext,
  request: RunRequest,
  parent?: Manifest,
): Promise<Routing | null> {
  const { model, playbook } = request;
  if (parent && parent.request.model === model && isDeepStrictEqual(parent.request.playbook.models, playbook.models))
    return parent.models;
  return (model !== false && (await routeModels(config, { flag: model, playbook: playbook.models }))) || null;
}

export function pinPanel({ config }: LaunchContext, given: string[] = []): Promise<PinnedModel[]> {
  const names = [...new Set(given)];
  if (names.length < 2 || names.length > 8)
    throw new UsageError(
      'A panel has two to eight different models. Name them with --panel a,b, or as models.panel in config.yaml.',
    );
  return Promise.all(names.map((name) => pinModel(config, name)));
}

export function checkPrices({ models, panel = [] }: Pick<Manifest, 'models' | 'panel'>, budget: Budget): void {
  const unpriced = [...Object.values(models ?? {}).flat(), ...panel].find((model) => !model.price);
  if (budget.usd === undefined || !unpriced) return;
  throw new UsageError(
    `--budget-usd cannot be kept, since the price of ${unpriced.name} is unknown. ` +
      'Use --budget-tokens. Or list its server, with a price, under providers in config.yaml, and unset OPENAI_BASE_URL.',
  );
}
