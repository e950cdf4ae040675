import { UsageError } from '../contracts/errors.ts';
import { createIssue } from './create-issue.ts';
import type { Effect, EffectContext } from './effect.ts';
import { openPullRequest } from './open-pull-request.ts';
import { outsideEffect } from './outside.ts';
import { pushBranch } from './push-branch.ts';

/** Those that `--allow` gives. A kind lists its own. */
const effects: Effect[] = [pushBranch, openPullRequest, createIssue];

export function outwardEffect(kind: string): Effect | undefined {
  return effects.find((known) => known.kind === kind);
}

export async function effectOf(kind: string, context: EffectContext): Promise<Effect> {
  const { manifest, toolbox } = context;
  const own = context.kind.effects?.find((known) => known.kind === kind);
  const outside = manifest.tools?.find(({ name }) => name === kind);
  const effect = outside ? await outsideEffect(outside, toolbox) : (own ?? outwardEffect(kind));
  if (!effect) throw new UsageError(`This version of Muster has no action of the kind ${kind}.`);
  return effect;
}
