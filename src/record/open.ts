import { readFile, stat } from 'node:fs/promises';
import { z } from 'zod';
import { messageOf, UsageError } from '../contracts/errors.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { runStatuses } from '../contracts/protocol/run-state.ts';
import { Report } from '../contracts/report.ts';
import type { RunStorage } from '../kinds/kind.ts';
import { inflate, isBundle, MAX_BUNDLE_BYTES, unpackBundle } from '../store/bundle.ts';
import { ReadOnlyStore } from '../store/readonly.ts';
import { findManifest, runKey } from '../store/runs.ts';
import { getJson, type Store } from '../store/store.ts';
import { VIEWS } from '../workspace/snapshot/bundled.ts';
import { decodeText } from '../workspace/text.ts';
import { findRun, reportOf } from './runs.ts';

/** A run and the store that holds it. That of a bundle can only be read. */
export interface FoundRun {
  store: Store;
  manifest: Manifest;
}

type RunOrJson = FoundRun | { json: unknown };

/** In the bundle of a run that had not ended: its report at the time of the export. */
export const REPORT_SO_FAR = 'report-so-far.json';

/** In a bundle: the references of the artifacts that were left out. */
export const WITHHELD = 'withheld.json';

const MAX_JSON_BYTES = 256 * 1024 ** 2;
const Hex = z.string().regex(/^[0-9a-f]{1,64}$/);
/** The fields from which paths are made. */
const SafeManifest = z.object({
  nonce: Hex,
  parent: z.object({ nonce: Hex }).optional(),
  members: z.array(z.string()).optional(),
  snapshot: z.object({ tree: Hex, listing: Hex, pack: z.tuple([]) }),
});

const Fields = z.looseObject({});
const StateOutline = z.object({
  status: z.enum(runStatuses),
  limits: z.object({ budget: Fields }),
  spent: Fields,
  batches: z.array(z.object({ tasks: Hex })),
  folded: Hex.optional(),
  notes: z.array(Hex),
  actions: z.array(z.object({ id: z.string(), digest: Hex })),
  decisions: z.array(Fields),
  errors: z.array(z.string()),
  report: Hex.optional(),
});

/** Also takes the file that `--json` wrote. */
export async function openReport(storage: RunStorage, name: string): Promise<Report> {
  return reportIn(storage, await findRunOrJson(storage, name), name);
}

export async function reportIn(storage: RunStorage, found: RunOrJson, name: string): Promise<Report> {
  if ('manifest' in found)
    return reportOf({ home: storage.home, kinds: storage.kinds, store: found.store }, found.manifest);
  const parsed = Report.safeParse(found.json);
  if (parsed.success) return parsed.data;
  throw new UsageError(
    `${name} is not a report of this version's format. Name a run, a bundle, or the output of \`muster report --json\`.`,
  );
}

/** A run's whole id wins over a file of that name, so that a repository cannot put its own in its place. */
export async function findRunOrJson(storage: RunStorage, name: string): Promise<RunOrJson> {
  const isRun = name === 'last' || (await storage.store.list('runs')).includes(name);
  const stats = isRun ? undefined : await stat(name).catch(() => undefined);
  if (!stats?.isFile()) {
    if (/[/\\]/.test(name)) throw new UsageError(`${name} is not a file. Check the path.`);
    return { store: storage.store, manifest: await findRun(storage, name) };
  }
  if (stats.size > MAX_BUNDLE_BYTES) throw new UsageError(`${name} is over the limit of 1 GB. Check the path.`);
  const bytes = await readFile(name).catch((error) => {
    throw new UsageError(`${name} cannot be read (${messageOf(error)}). Check its permissions.`);
  });
  const content = await inflate(bytes, name);
  return isBundle(content) ? readBundle(content, name) : { json: requireJson(content, name) };
}

/** For bytes that come from elsewhere than a path. `name` is for messages. */
export async function readBundle(bytes: Buffer, name: string): Promise<FoundRun> {
  const content = await inflate(bytes, name);
  if (!isBundle(content)) throw new UsageError(`${name} is not a bundle. Make one with \`muster export\`.`);
  const { run, values } = unpackBundle(content, name);
  const store = new ReadOnlyStore(name, values);
  const invalid = new UsageError(`${name} holds no valid run. Export the run again.`);
  // A campaign's holds its runs too.
  for (const each of await store.list('runs')) {
    const manifest = await findManifest(store, each);
    const state = StateOutline.safeParse(await getJson(store, runKey(each, 'state.json')));
    const isWhole = state.success && values.has(runKey(each, VIEWS));
    if (manifest?.run !== each || !SafeManifest.safeParse(manifest).success || !isWhole) throw invalid;
  }
  const manifest = await findManifest(store, run);
  if (!manifest) throw invalid;
  return { store, manifest };
}

function requireJson(content: Buffer, name: string): unknown {
  if (content.length > MAX_JSON_BYTES) throw new UsageError(`${name} is over the limit of 256 MB. Check the path.`);
  try {
    return JSON.parse(decodeText(content)?.text ?? '');
  } catch {
    throw new UsageError(`${name} is neither a bundle nor whole JSON. Check the path, and that it was not cut short.`);
  }
}
