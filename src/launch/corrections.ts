// How earlier runs correct what a kind expects: the length of a model's conversations, and the size of a stage.

import { isDeepStrictEqual } from 'node:util';
import { sum } from '../contracts/collections.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { PinnedModel } from '../contracts/model.ts';
import { type EarlierRun, modelNamesOf } from './earlier-runs.ts';
import { type Consumption, type Stage, usualConsumption, volumeOf } from './stage.ts';

/** What is expected beforehand counts as so many agents, or runs, beside those that were seen. */
const PRIOR_WEIGHT = 0.5;
/** A run of the same folder counts as so many of others. */
const SAME_FOLDER_WEIGHT = 4;
/** A doubt is the logarithm of a factor. */
const UNKNOWN_MODEL_DOUBT = Math.log(1.5);
/** However well earlier runs agree, the next may differ: the more so if none was of this folder. */
const LEAST_DOUBT = { sameFolder: Math.log(1.25), otherFolder: Math.log(1.4) };

/** Factors on a stage's usual consumption. */
export interface Habits extends Omit<Consumption, 'cachedInputTokens'> {
  /** The share of an agent's input that is read from the cache. */
  cachedShare(usual: Consumption): number;
  doubt: number;
}

interface Observation {
  value: number;
  weight: number;
}

/** What the model did in other stages counts until it has been seen in this one. */
export function habitsOf(stage: Stage, all: Stage[], model: PinnedModel | undefined, earlier: EarlierRun[]): Habits {
  const seenIn = (stages: Stage[]) =>
    earlier.flatMap(({ agents, isSameFolder }) => {
      const pairs = stages.flatMap(({ name, usual }) =>
        (agents.get(name) ?? [])
          .filter((actual) => actual.model === model?.name && !actual.isReused)
          .map((actual) => ({ actual, usual: usualConsumption(usual, actual.tokens, model) })),
      );
      // The agents of one run are alike, so a hundred of them do not count as a hundred runs.
      return pairs.length > 0
        ? { pairs, isSameFolder, weight: Math.sqrt(pairs.length) * (isSameFolder ? SAME_FOLDER_WEIGHT : 1) }
        : [];
    });
  const [own, others] = [seenIn([stage]), seenIn(all.filter(({ name }) => name !== stage.name))];
  const ratios = (runs: typeof own, size: (used: Consumption) => number): Observation[] =>
    runs.map(({ pairs, weight }) => ({
      value: sum(pairs, ({ actual }) => size(actual)) / sum(pairs, ({ usual }) => size(usual)),
      weight,
    }));
  const factor = (size: (used: Consumption) => number) => blend(blend(1, ratios(others, size)), ratios(own, size));
  const least = own.some(({ isSameFolder }) => isSameFolder) ? LEAST_DOUBT.sameFolder : LEAST_DOUBT.otherFolder;
  const totals = ratios(own, (used) => used.inputTokens + used.outputTokens);
  const cached = (own.length > 0 ? own : others).map(({ pairs, weight }) => ({
    value: sum(pairs, ({ actual }) => actual.cachedInputTokens) / (sum(pairs, ({ actual }) => actual.inputTokens) || 1),
    weight,
  }));
  return {
    calls: factor((used) => used.calls),
    inputTokens: factor((used) => used.inputTokens),
    cachedShare: (usual) => blend(usual.cachedInputTokens / usual.inputTokens, cached),
    outputTokens: factor((used) => used.outputTokens),
    doubt: Math.max(least, doubtAfter(UNKNOWN_MODEL_DOUBT, totals)),
  };
}

/** A factor on the number of a stage's agents, and the doubt that is left on either side. */
export function sizeOf(stage: Stage, all: Stage[], manifest: Manifest, earlier: EarlierRun[]) {
  const leader = all.find(({ name }) => name === stage.follows);
  const copies = (stage.isForPanel && manifest.panel?.length) || 1;
  const expected = volumeOf(stage.agents) * copies;
  const seen = earlier.flatMap(({ manifest: other, isWhole, isSameFolder, agents }): Observation[] => {
    if (!stage.doubt || expected === 0 || !isWhole || !isSameJob(manifest, other)) return [];
    const value = volumeOf(agents.get(stage.name) ?? []) / expected;
    const weight = isSameFolder ? SAME_FOLDER_WEIGHT : 1;
    if (!leader) return isSameInput(manifest, other) ? [{ value, weight }] : [];
    const led = volumeOf(agents.get(leader.name) ?? []);
    return led > 0 ? [{ value: (value * volumeOf(leader.agents)) / led, weight }] : [];
  });
  const [fewer = 0, more = 0] = (stage.doubt ?? []).map((factor) => doubtAfter(Math.log(factor), seen));
  return { factor: blend(1, seen), fewer, more };
}

function isSameJob(...both: [Manifest, Manifest]): boolean {
  const [a, b] = both.map((manifest) => {
    const { request, depth, corpus } = manifest;
    return [request.playbook.name, request.playbook.goal, depth, corpus?.mode, modelNamesOf(manifest)];
  });
  return isDeepStrictEqual(a, b);
}

function isSameInput(...both: [Manifest, Manifest]): boolean {
  const [a, b] = both.map(({ snapshot, request, alerts, baseline }) => {
    const { playbook, include, exclude, since, mends } = request;
    return JSON.stringify([snapshot.tree, playbook, include, exclude, since, mends?.findings.length, alerts, baseline]);
  });
  return a === b;
}

function blend(prior: number, seen: Observation[]): number {
  const all = [{ value: prior, weight: PRIOR_WEIGHT }, ...seen];
  return sum(all, ({ value, weight }) => value * weight) / sum(all, ({ weight }) => weight);
}

/** It shrinks where earlier runs agree with one another, and grows where they do not. */
function doubtAfter(before: number, seen: Observation[]): number {
  const mean = sum(seen, ({ value, weight }) => value * weight) / sum(seen, ({ weight }) => weight);
  const squares = seen.map(({ value, weight }) => ({
    value: mean > 0 ? Math.log1p(Math.abs(value / mean - 1)) ** 2 : 0,
    weight,
  }));
  return Math.sqrt(blend(before ** 2, squares));
}
