import { compose, defuse, fence, oneLine, sharesOf } from '../../../agents/prompt.ts';
import { codeTools, type Role, UNTRUSTED } from '../../../agents/role.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import { NO_WORK } from '../../../agents/transcript.ts';
import { counted, groupBy, uniqueBy } from '../../../contracts/collections.ts';
import type { SnapshotFile } from '../../../contracts/snapshot.ts';
import { planScope } from '../../../plan/scope.ts';
import { isManifest } from '../../../workspace/editing/risks.ts';
import { firstMatches } from '../../../workspace/rules/first-matches.ts';
import { isSourceName } from '../../../workspace/rules/languages.ts';
import { regexOf } from '../../../workspace/rules/matchers.ts';
import type { Source } from '../../../workspace/source.ts';
import { namesInGoal } from '../plan/goal.ts';
import type { PlannerTask, PlannerWork } from '../plan/planner.ts';
import { renamesIdentifiers } from '../plan/renaming.ts';
import { migrationOf } from '../playbook.ts';
import { regexForNames } from '../regex.ts';
import { submitPlan } from '../tools/submit-plan.ts';
import type { PlanFields } from '../types.ts';

const MAX_NAMES_IN_A_FOLDER = 40;
const MAX_MENTIONING_FILES = 200;
const MAX_MENTIONS_IN_A_FILE = 12;
const MAX_SAMPLES = 6;
const SAMPLE_LINES = 30;
const MANIFEST_LINES = 100;

export const planner: Role<PlannerTask, PlannerWork> = {
  capability: 'plan',
  usualTurns: 6,
  emptyWork: NO_WORK,
  outline: () => ({ label: 'the planner', items: [], paths: [] }),
  tools: () => codeTools,
  finish: submitPlan,

  system: () => `\
You plan a migration, and call submit_decision. Look around only as far as the plan needs.
How a plan is carried out:
1. prepare: a migrator changes shared files, such as a setting that all else relies on.
2. Each selected file is a unit, unless groups join it to others. A unit waits for those that it imports.
3. Your renames and rewrites are applied to a unit, and it is tested on top of the accepted ones. If that passes and its \
conditions hold, it is done for free. Otherwise a migrator, which sees only the goal, your guidance and its files, does the rest.
4. finish: a migrator changes shared files once more. Then the whole is tested.
- Select every file that needs the change, tests and documents too, and no other. Leave change logs alone.
- Group only files that cannot pass the test apart, such as a changed function and its callers.
- Give rewrites for changes that recur and are right wherever they match. No formatter runs after them. \
Migrators do what takes judgement.
- Give conditions that tell a finished file from an unfinished one, and that every selected file can meet. Without any, a \
file that a rewrite has changed counts as finished once its test passes.
- The commands are the user's, and you cannot change them.
- ${UNTRUSTED}`,

  async brief({ current, notes }, context, room) {
    const { manifest, source } = context;
    const { goal, setup, test } = migrationOf(manifest);
    const { files } = planScope(source.files, manifest.request);
    const { names } = await namesInGoal(
      context,
      files.map(({ path }) => path),
    );
    const share = sharesOf(Math.min(room, 60_000));
    const manifests = files.filter(({ path }) => isManifest(path) && !path.includes('/'));
    const mentions = await mentionsOf(names, source, files);
    const definitions = await definitionsOf(names, context);
    return compose([
      { heading: 'The goal', items: [defuse(goal)] },
      {
        heading: 'The commands',
        items: [...(setup ? [`Setup: ${defuse(setup)}`] : []), `The test of each unit: ${defuse(test)}`],
      },
      { heading: 'The files', items: listing(files), allowance: share(0.08, 'use list_files') },
      {
        heading: 'Manifests',
        items: await heads(source, manifests, MANIFEST_LINES),
        allowance: share(0.04, 'use read_file'),
      },
      {
        heading: 'What the goal names, and what that uses',
        items: definitions,
        allowance: share(0.05, 'use find_symbol'),
      },
      {
        heading: `Lines that mention ${oneLine(names.join(', '))}`,
        items: mentions,
        allowance: share(0.1, 'use search'),
      },
      {
        heading: 'How some files begin',
        items: definitions.length > 0 ? [] : await heads(source, samplesOf(files), SAMPLE_LINES),
        allowance: share(0.05, 'use read_file'),
      },
      { heading: 'The plan that stands if you give none', items: [defuse(JSON.stringify(inShort(current)))] },
      { heading: 'From the person who reviews the plan', items: notes.map(defuse) },
    ]);
  },
};

/** Code's rewrites for a rename are many, and no planner could write them. */
function inShort({ rewrites = [], ...rest }: PlanFields): object {
  const isRename = renamesIdentifiers(rewrites);
  return {
    ...rest,
    ...(rewrites.length > 0 && { rewrites: isRename ? 'renames every identifier, and no string' : rewrites }),
  };
}

function byFolder(files: readonly SnapshotFile[]): Map<string, SnapshotFile[]> {
  return groupBy(files, ({ path }) => path.slice(0, path.lastIndexOf('/') + 1));
}

function listing(files: readonly SnapshotFile[]): string[] {
  return [...byFolder(files)].map(([folder, own]) => {
    const names = own.map(
      ({ path, readsAs }) => path.slice(folder.length) + (readsAs ? ` (a .${readsAs} script)` : ''),
    );
    // The rarest endings first, since the commonest can be guessed.
    const kinds = [...groupBy(names, (name) => name.replace(/^.[^.]*/, '')).values()].sort(
      (a, b) => a.length - b.length,
    );
    const shown = kinds.flat().slice(0, MAX_NAMES_IN_A_FOLDER).sort();
    const more = names.length > shown.length ? `, and ${counted(names.length - shown.length, 'more file')}` : '';
    return oneLine(`${folder || './'}: ${shown.join(', ')}${more}`, 4000);
  });
}

/** The middle source file of each of the largest folders. */
function samplesOf(files: readonly SnapshotFile[]): SnapshotFile[] {
  const folders = [...byFolder(files.filter(({ path }) => isSourceName(path))).values()];
  const largest = folders.sort((a, b) => b.length - a.length).slice(0, MAX_SAMPLES);
  return largest.flatMap((own) => own[Math.floor(own.length / 2)] ?? []);
}

function heads(source: Source, files: SnapshotFile[], count: number): Promise<string[]> {
  return Promise.all(
    files.map(async ({ path }) =>
      fence('related', { path }, (await source.read(path)).lines.slice(0, count).join('\n')),
    ),
  );
}

async function definitionsOf(names: string[], { source, index }: RunContext): Promise<string[]> {
  const indexed = await index();
  const named = names.flatMap((name) => indexed.definitionsNamed(name).slice(0, MAX_SAMPLES));
  const used = named.flatMap((definition) => indexed.usedBy(definition).slice(0, MAX_SAMPLES));
  return Promise.all(
    uniqueBy([...named, ...used], ({ path, startLine }) => `${path}:${startLine}`).map(
      async ({ path, startLine, endLine }) => {
        const lines = (await source.read(path)).lines.slice(startLine - 1, Math.min(endLine, startLine + SAMPLE_LINES));
        return fence('related', { path }, lines.join('\n'));
      },
    ),
  );
}

async function mentionsOf(names: string[], source: Source, files: readonly SnapshotFile[]): Promise<string[]> {
  if (names.length === 0) return [];
  const regex = regexOf({ regex: regexForNames(names) });
  const all = files.map(({ path }) => path);
  const paths = [...(await firstMatches(source, regex, all, 'masked')).keys()];
  const shown = paths.slice(0, MAX_MENTIONING_FILES).map(async (path) => {
    const { lines } = await source.read(path);
    const found = lines.flatMap((line, index) =>
      line.search(regex) < 0 ? [] : `  ${index + 1}: ${oneLine(line, 200)}`,
    );
    const more = found.length > MAX_MENTIONS_IN_A_FILE ? [`  and ${found.length - MAX_MENTIONS_IN_A_FILE} more`] : [];
    return [oneLine(path), ...found.slice(0, MAX_MENTIONS_IN_A_FILE), ...more].join('\n');
  });
  return paths.length > 0 ? [`In ${counted(paths.length, 'file')}:`, ...(await Promise.all(shown))] : [];
}
