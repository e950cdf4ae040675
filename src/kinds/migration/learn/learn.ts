// Takes up the rewrites that reproduce what migrators did, so that later units need no model for the same change.
import { extname } from 'node:path';
import { LRUCache } from 'lru-cache';
import { groupBy, uniqueBy } from '../../../contracts/collections.ts';
import type { Rewrite } from '../../../contracts/playbook.ts';
import { shortHash } from '../../../store/artifacts.ts';
import { applyDelta } from '../../../workspace/editing/delta.ts';
import { findRewrites, type RewriteMatch } from '../../../workspace/editing/find-rewrites.ts';
import { regexOf } from '../../../workspace/rules/matchers.ts';
import { withinTimeLimit } from '../../../workspace/rules/time-limit.ts';
import { nameForRules } from '../../../workspace/source.ts';
import { playbookOf } from '../plan/plan.ts';
import { type Layer, pathsByModel } from '../stack.ts';
import type { Learning } from '../types.ts';
import type { MigrationPlanning } from '../units/tasks.ts';
import { deriveRewrites, type Example } from './derive.ts';

/** So many of the first accepted files, and as many of the latest. */
const MAX_EXAMPLES = 25;
const MAX_EXAMPLE_BYTES = 200_000;
const MAX_PROPOSALS = 300;
const MAX_REASONS = 20;

const NOTHING: Learning = { rewrites: [], setAside: [], isComplete: false };
const recent = new LRUCache<string, Learning>({ max: 16 });

export async function learn(planning: MigrationPlanning): Promise<Learning> {
  const { manifest, stack } = planning;
  // Each finding takes a fix of its own.
  if (manifest.request.mends) return NOTHING;
  const layers = stack.combined.layers.filter((layer) => layer.task.stage === 'unit' && pathsByModel(layer).length > 0);
  const key = shortHash([manifest.nonce, layers.map(({ task }) => task.agent)]);
  const learning = recent.get(key) ?? (layers.length > 0 ? await learnFrom(planning, layers) : NOTHING);
  recent.set(key, learning);
  return learning;
}

async function learnFrom(planning: MigrationPlanning, layers: Layer[]): Promise<Learning> {
  const examples = await examplesOf(planning, layers);
  const { select, done } = playbookOf(planning);
  const mustGo = (text: string) =>
    [...done.absent, ...(done.absent.length === 0 && select ? [select] : [])].some(
      (regex) => withinTimeLimit(() => [text.search(regexOf({ regex }))])?.[0] !== -1,
    );
  // A migrator has meant its own rewrites to be general.
  const used = layers.flatMap(({ result }) => result.rewrites ?? []).map((rewrite) => ({ rewrite, files: Infinity }));
  // One diff alone has nothing in common with any other.
  const derived = (examples.length > 1 ? deriveRewrites(examples) : []).filter(
    ({ files, rewrite }) => files > 1 || mustGo(String(rewrite.pattern ?? rewrite.regex).replace(/\\(?=\W)/g, '')),
  );
  const proposals = uniqueBy([...used, ...derived], ({ rewrite }) => JSON.stringify(rewrite)).slice(0, MAX_PROPOSALS);
  const found = await findRewrites(
    proposals.map(({ rewrite }) => rewrite),
    examples.map(({ name, before }) => ({ path: name, text: before })),
  );

  const exampleAt = new Map(examples.map((example) => [example.name, { ...example, after: squeezed(example.after) }]));
  const reproduces = ({ path, old, text }: RewriteMatch) => {
    const { before = '', after = '' } = exampleAt.get(path) ?? {};
    const timesIn = (whole: string) => whole.split(squeezed(old)).length;
    const isGone = squeezed(text).includes(squeezed(old)) || timesIn(after) < timesIn(squeezed(before));
    return isGone && after.includes(squeezed(text));
  };
  const taken: { rewrite: Rewrite; matches: RewriteMatch[] }[] = [];
  const setAside: Learning['setAside'] = [];
  for (const [index, { rewrite }] of proposals.entries()) {
    const claimed = groupBy(
      taken.flatMap(({ matches }) => matches),
      ({ path }) => path,
    );
    const matches = (found[index] ?? []).filter(
      ({ path, start, end }) => !claimed.get(path)?.some((other) => other.start < end && start < other.end),
    );
    const miss = matches.find((match) => !reproduces(match));
    const files = [...new Set(matches.map(({ path }) => `*${extname(path)}`))];
    if (miss) setAside.push({ rewrite, reason: `it does not reproduce the accepted change to ${miss.path}` });
    else if (matches.length > 0) taken.push({ rewrite: { ...rewrite, files }, matches });
  }

  // One that matches what an earlier one has written would change that a second time.
  const written = taken.flatMap(({ matches }, index) =>
    matches.slice(0, 3).map(({ path, text }, nth) => ({ path: `${index}/${nth}/${path}`, text: `${text}\n` })),
  );
  const again = await findRewrites(
    taken.map(({ rewrite }) => rewrite),
    written,
  );
  const sound = taken.filter(({ rewrite }, index) => {
    const clashes = again[index]?.some(({ path }) => Number.parseInt(path, 10) < index);
    if (clashes) setAside.push({ rewrite, reason: 'it would change again what another rewrite has written' });
    return !clashes;
  });
  const matchesIn = groupBy(
    sound.flatMap(({ matches }) => matches),
    ({ path }) => path,
  );
  const isWhole = ({ name, before, after }: Example) =>
    squeezed(applied(before, matchesIn.get(name))) === squeezed(after);
  return {
    rewrites: sound.map(({ rewrite }) => rewrite),
    setAside: setAside.slice(0, MAX_REASONS),
    isComplete: examples.length > 1 && examples.every(isWhole),
  };
}

/** Each file as the playbook's rules left it, and as it was accepted. */
async function examplesOf({ stack, workspace }: MigrationPlanning, layers: Layer[]): Promise<Example[]> {
  const all = layers.flatMap((layer) =>
    pathsByModel(layer).flatMap((path) => (Object.hasOwn(layer.edits, path) ? { layer, path } : [])),
  );
  const examples: Example[] = [];
  for (const { layer, path } of new Set([...all.slice(0, MAX_EXAMPLES), ...all.slice(-MAX_EXAMPLES)])) {
    const before = await workspace.draft(applyDelta(stack.prepared.changes, layer.task.ruled));
    const after = await workspace.draft(applyDelta(stack.prepared.changes, layer.edits));
    const isFit = [before.file(path), after.file(path)].every(
      (file) => file && !file.unreadable && file.bytes <= MAX_EXAMPLE_BYTES,
    );
    if (!isFit) continue;
    const [old = '', now = ''] = await Promise.all(
      [before, after].map(async (draft) => `${(await draft.read(path)).lines.join('\n')}\n`),
    );
    const name = nameForRules({ path, readsAs: workspace.snapshot.file(after.originOf(path))?.readsAs });
    examples.push({ name, before: old, after: now });
  }
  // Of a file that was changed twice, the last change counts.
  return uniqueBy(examples.toReversed(), ({ name }) => name).reverse();
}

function applied(text: string, matches: RewriteMatch[] = []): string {
  const lastFirst = matches.toSorted((a, b) => b.start - a.start);
  return lastFirst.reduce((whole, match) => whole.slice(0, match.start) + match.text + whole.slice(match.end), text);
}

/** Code without what a formatter would change. */
function squeezed(code: string): string {
  return code.replace(/[\s(),;]+/g, '').replaceAll('"', "'");
}
