import { counted } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { PinnedModel } from '../../contracts/model.ts';
import { type Budget, fits } from '../../contracts/protocol/spending.ts';
import { worstCase } from '../../models/bill.ts';
import { ModelFailure } from '../../models/failure.ts';
import { embed, worstTokens } from '../../models/search/embeddings.ts';
import { planScope } from '../../plan/scope.ts';
import { putArtifact, sha256 } from '../../store/artifacts.ts';
import { FileCache } from '../../workspace/documents/file-cache.ts';
import { passagesOf } from '../../workspace/documents/passages.ts';
import { type Section, sectionsOf } from '../../workspace/documents/sections.ts';
import { openSnapshot } from '../../workspace/snapshot/open.ts';
import type { LaunchContext } from '../kind.ts';
import { pinSearchModel } from './search-models.ts';

const MAX_PASSAGES = 100_000;
const MAX_BATCH = 64;
const PROGRESS_MS = 20_000;

/** Adds the vectors of a question's sources, where an `embed` model is configured and they are too large to show whole. */
export async function withEmbeddings(context: LaunchContext, manifest: Manifest): Promise<Manifest> {
  const { corpus, limits } = manifest;
  const model = corpus?.isWhole === false && (await pinSearchModel(context, 'embed', limits.budget));
  if (!model) return manifest;

  const snapshot = await openSnapshot(context, manifest.snapshot);
  const paths = planScope(snapshot.files, manifest.request).files.map(({ path }) => path);
  const sections = await sectionsOf(snapshot, paths).finally(() => snapshot.close());
  const { bytes, tokens } = await embedSections(context, model, sections, limits.budget);
  const vectors = await putArtifact(context.store, bytes);
  const usd = model.price && worstCase(model, tokens, 0).usd;
  return { ...manifest, corpus: { ...corpus, embedding: { model, vectors, byPassage: true, tokens, usd } } };
}

/** A vector for each passage, end to end. A launch that is cut short, or a second question, pays for no batch twice. */
export async function embedSections(
  { home, config, notify }: Pick<LaunchContext, 'home' | 'config' | 'notify'>,
  model: PinnedModel,
  sections: Section[],
  budget: Budget,
): Promise<{ bytes: Buffer; tokens: number }> {
  const texts = sections.flatMap(passagesOf);
  if (texts.length > MAX_PASSAGES) {
    throw new UsageError(
      `The sources have ${counted(texts.length, 'passage')} to embed, and the limit is 100,000. ` +
        'Narrow them with --include, or take models.embed out of config.yaml.',
    );
  }
  notify(`Embedding ${counted(texts.length, 'passage')} with ${model.name}.`);
  const cache = new FileCache(home, 'embeddings');
  const parts: Buffer[] = [];
  const widths = new Set<number>();
  let tokens = 0;
  let done = 0;
  let toldAt = Date.now();

  async function embedBatch(batch: string[]): Promise<Buffer> {
    if (!fits(worstCase(model, tokens + worstTokens(batch), 0), budget)) {
      throw new UsageError(
        `Embedding the sources takes more than the budget. Raise it: the ${tokens} tokens spent will not be spent again.`,
      );
    }
    const embedded = await embed(config, model, batch, new AbortController().signal).catch((error) => {
      throw error instanceof ModelFailure
        ? new UsageError(`The sources could not be embedded. ${error.message}`)
        : error;
    });
    tokens += embedded.tokens;
    return Buffer.concat(embedded.vectors.map((vector) => new Uint8Array(vector.buffer)));
  }

  for (const batch of batchesOf(texts)) {
    const key = [model.baseUrl, model.name, batch];
    const known = await cache.get(key);
    const part = known ?? (await embedBatch(batch));
    if (widths.add(part.length / batch.length).size > 1) {
      throw new UsageError(
        `${model.name} has given embeddings of different lengths, so another model has taken its name. ` +
          'Give it a new name in config.yaml, or run `muster gc` to forget the old ones.',
      );
    }
    if (!known) await cache.put(key, part);
    parts.push(part);
    done += batch.length;
    if (Date.now() - toldAt < PROGRESS_MS) continue;
    notify(`Embedded ${Math.floor((100 * done) / texts.length)}%.`);
    toldAt = Date.now();
  }
  return { bytes: Buffer.concat(parts), tokens };
}

/** About one text in 32 ends a batch, by its hash. An edit thus changes the batches near it, and not all that follow. */
function* batchesOf(texts: string[]): Generator<string[]> {
  let batch: string[] = [];
  for (const text of texts) {
    if (batch.push(text) < MAX_BATCH && !/^0[0-7]/.test(sha256(text))) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}
