import { resolve } from 'node:path';
import { z } from 'zod';
import { UsageError } from '../contracts/errors.ts';
import type { Manifest, RunPlaybook } from '../contracts/manifest.ts';
import { type KindLaunch, kindOf, type LaunchContext, type RunStorage } from '../kinds/kind.ts';
import type { LaunchOptions } from './options.ts';
import { loadPlaybook } from './playbooks.ts';

export interface ForkOptions extends Omit<LaunchOptions, 'path'> {
  playbook?: string;
  dismissals?: string;
}

/** The options that a fork inherits, unless it is given others. */
export function inheritedOptions({ limits: { budget, concurrency }, failOn }: Manifest): ForkOptions {
  return { budgetTokens: budget.tokens, budgetUsd: budget.usd, concurrency, failOn };
}

/**
 * Launches the parent's request, but for what the options change. A fork is a run of its own: it shares the snapshot,
 * and finds the parent's journals as any later run would, but starts with no action and no decision.
 */
export function forkOf(
  storage: RunStorage,
  { run, request }: Manifest,
): Pick<KindLaunch<ForkOptions>, 'options' | 'request'> {
  const { dismissals } = kindOf(storage, { request }).launch.options;
  return {
    options: { playbook: z.string().optional(), ...(dismissals && { dismissals }) },
    request: async (context, given) => ({
      ...request,
      playbook:
        given.playbook === undefined ? request.playbook : await playbookLike(context, request.playbook, given.playbook),
      include: given.include ?? request.include,
      exclude: given.exclude ?? request.exclude,
      unitFiles: given.unitFiles ?? request.unitFiles,
      model: given.model ?? request.model,
      allow: given.allow ?? request.allow,
      fresh: given.fresh ?? false,
      // What these named was read when the parent was launched, and is inherited as it was then.
      baseline: undefined,
      dismissals: given.dismissals && resolve(given.dismissals),
      forkOf: run,
    }),
  };
}

async function playbookLike(context: LaunchContext, { kind }: RunPlaybook, name: string): Promise<RunPlaybook> {
  const playbook = await loadPlaybook(context, name);
  if (playbook.kind === kind) return playbook;
  throw new UsageError(
    `${name} is of the kind ${playbook.kind}, and a fork keeps its run's kind, ${kind}. Launch a new run.`,
  );
}
