// Takes up the rewrites that reproduce what migrators did, so that later units need no model for the same change.
import { LRUCache } from 'lru-cache';
import { uniqueBy } from '../../../contracts/collections.ts';
import type { Rewrite } from '../../../contracts/playbook.ts';
import { shortHash } from '../../../store/artifacts.ts';
import { applyDelta } from '../../../workspace/editing/delta.ts';
import { regexOf } from '../../../workspace/rules/matchers.ts';
import { withinTimeLimit } from '../../../workspace/rules/time-limit.ts';
import { nameForRules } from '../../../workspace/source.ts';
import { playbookOf } from '../plan/plan.ts';
import { type Layer, type MigrationPlanning, pathsByModel } from '../stack.ts';
import type { Learning } from '../types.ts';
import { chooseRewrites } from './choose.ts';
import { deriveRewrites, type Example } from './derive.ts';
import { lessonOf } from './lesson.ts';

/** So many of the first accepted files, and as many of the latest. */
const MAX_EXAMPLES = 25;
const MAX_EXAMPLE_BYTES = 200_000;
const MAX_PROPOSALS = 300;

const NOTHING: Learning = { rewrites: [], setAside: [], isComplete: false };
const recent = new LRUCache<string, Learning>({ max: 16 });

export async function learn(planning: MigrationPlanning): Promise<Learning> {
  const { manifest, stack } = planning;
  // Each finding takes a fix of its own.
  if (manifest.request.mends) return NOTHING;
  const layers = stack.unitsByModel;
  const key = shortHash([manifest.nonce, layers.map(({ task }) => task.agent)]);
  const learning =
    recent.get(key) ?? (await learnOnTop((await lessonOf(planning))?.learning ?? NOTHING, planning, layers));
  recent.set(key, learning);
  return learning;
}

/** What another repository has taught stands until an accepted change here speaks against it. */
async function learnOnTop(taught: Learning, planning: MigrationPlanning, layers: Layer[]): Promise<Learning> {
  if (layers.length === 0) return taught;
  const own = await learnFrom(planning, layers, taught.rewrites);
  const refuted = new Set(own.setAside.map(({ rewrite }) => keyOf(rewrite)));
  const standing = taught.rewrites.filter((rewrite) => !refuted.has(keyOf(rewrite)));
  return { ...own, rewrites: uniqueBy([...standing, ...own.rewrites], keyOf) };
}

async function learnFrom(planning: MigrationPlanning, layers: Layer[], taught: Rewrite[]): Promise<Learning> {
  const examples = await examplesOf(planning, layers);
  const { select, done } = playbookOf(planning);
  const mustGo = (text: string) =>
    [...done.absent, ...(done.absent.length === 0 && select ? [select] : [])].some(
      (regex) => withinTimeLimit(() => [text.search(regexOf({ regex }))])?.[0] !== -1,
    );
  // A migrator has meant its own rewrites to be general.
  const used = inOneOrder([taught, ...layers.map(({ result }) => result.rewrites ?? [])]).slice(0, MAX_PROPOSALS);
  // One diff alone has nothing in common with any other.
  const derived = (examples.length > 1 ? deriveRewrites(examples) : []).filter(
    ({ files, isGeneral, rewrite }) =>
      files > 1 || (isGeneral && mustGo(String(rewrite.pattern ?? rewrite.regex).replace(/\\(?=\W)/g, ''))),
  );
  const proposals = uniqueBy([...used, ...derived.map(({ rewrite }) => rewrite)], keyOf);
  return chooseRewrites(used, proposals.slice(used.length, MAX_PROPOSALS), examples);
}

const keyOf = ({ pattern, regex, fix }: Rewrite) => JSON.stringify([pattern, regex, fix]);

/** A rewrite that a migrator put before a known one goes before it, since it may be an exception to it. */
function inOneOrder(lists: Rewrite[][]): Rewrite[] {
  const all: Rewrite[] = [];
  const placeOf = (rewrite: Rewrite) => all.findIndex((other) => keyOf(other) === keyOf(rewrite));
  for (const list of lists) {
    for (const [index, rewrite] of list.entries()) {
      if (placeOf(rewrite) >= 0) continue;
      const later = list.slice(index + 1).map(placeOf);
      all.splice(Math.min(all.length, ...later.filter((place) => place >= 0)), 0, rewrite);
    }
  }
  return all;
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
