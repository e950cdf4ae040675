import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chunks, counted } from '../../contracts/collections.ts';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { PinnedModel } from '../../contracts/model.ts';
import { fits } from '../../contracts/protocol.ts';
import { worstCase } from '../../models/bill.ts';
import { embed, worstTokens } from '../../models/embeddings.ts';
import { ModelFailure } from '../../models/failure.ts';
import { pinModel } from '../../models/routing.ts';
import { planScope } from '../../plan/scope.ts';
import { putArtifact, shortHash } from '../../store/artifacts.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { sectionsOf } from '../../workspace/documents/sections.ts';
import { openSnapshot } from '../../workspace/snapshot/open.ts';
import type { LaunchContext } from '../kind.ts';

const BATCH = 64;
/** Within the 512 tokens that small embedding models take. BM25 sees the rest of a section. */
const EMBEDDED_CHARS = 1200;
const TRIES = 4;

/** Adds the vectors of a question's sections, where an `embed` model is configured and the corpus is too large to show whole. */
export async function withEmbeddings(context: LaunchContext, manifest: Manifest): Promise<Manifest> {
  const { corpus, limits } = manifest;
  const [name] = context.config.models.embed ?? [];
  if (!corpus || corpus.isWhole || !name) return manifest;
  const model = await pinModel(context.config, name);
  if (limits.budget.usd !== undefined && !model.price)
    throw new UsageError(`--budget-usd cannot be kept, since the price of ${name} is unknown. Give it in config.yaml.`);

  const texts = await sectionTexts(context, manifest);
  context.notify(`Embedding ${counted(texts.length, 'section')} with ${model.name}.`);
  const parts: Buffer[] = [];
  let tokens = 0;
  for (const batch of chunks(texts, BATCH)) {
    parts.push(
      await remembered(context, [model.provider, model.name, batch], async () => {
        if (!fits(worstCase(model, tokens + worstTokens(batch), 0), limits.budget)) {
          throw new UsageError(
            `Embedding the sources takes more than the budget. Raise it: the ${tokens} tokens spent will not be spent again.`,
          );
        }
        const embedded = await withTries(context, model, batch);
        tokens += embedded.tokens;
        return Buffer.concat(embedded.vectors.map((vector) => new Uint8Array(vector.buffer)));
      }),
    );
  }
  const vectors = await putArtifact(context.store, Buffer.concat(parts));
  return {
    ...manifest,
    corpus: { ...corpus, embedding: { model, vectors, tokens, usd: model.price && worstCase(model, tokens, 0).usd } },
  };
}

async function sectionTexts(context: LaunchContext, manifest: Manifest): Promise<string[]> {
  const snapshot = await openSnapshot(context, manifest.snapshot);
  const paths = planScope(snapshot.files, manifest.request).files.map(({ path }) => path);
  const sections = await sectionsOf(snapshot, paths).finally(() => snapshot.close());
  return sections.map(({ text }) => text.slice(0, EMBEDDED_CHARS).toWellFormed());
}

/** A launch that is cut short, or a second question, pays for no batch twice. */
async function remembered({ home }: LaunchContext, key: unknown, make: () => Promise<Buffer>): Promise<Buffer> {
  const folder = join(home, 'embeddings');
  const path = join(folder, shortHash(key, 40));
  const known = await readFile(path).catch(() => undefined);
  if (known) return known;
  const made = await make();
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await replaceFile(path, made);
  return made;
}

async function withTries({ config }: LaunchContext, model: PinnedModel, batch: string[]) {
  for (let tries = 1; ; tries++) {
    try {
      return await embed(config, model, batch, new AbortController().signal);
    } catch (error) {
      // Only what was surely not billed is sent again, so that the count stays true.
      const mayPass =
        error instanceof ModelFailure && !error.billed && (error.kind === 'busy' || error.kind === 'flaky');
      if (!mayPass || tries === TRIES) throw new UsageError(`The sources could not be embedded. ${messageOf(error)}`);
      await sleep(Math.min(error.retryAfterMs ?? 1000 * 2 ** tries, 60_000));
    }
  }
}
