import pLimit from 'p-limit';
import type { Changes } from '../../contracts/changes.ts';
import { chunks } from '../../contracts/collections.ts';
import type { Rewrite } from '../../contracts/playbook.ts';
import type { SnapshotFile } from '../../contracts/snapshot.ts';
import { storeIdentity } from '../../store/identity.ts';
import { ReadOnlyStore } from '../../store/readonly.ts';
import type { Store } from '../../store/store.ts';
import { byPath } from '../file-list.ts';
import { Mode } from '../git/objects.ts';
import { foldersOf } from '../paths.ts';
import { maskSecrets, type Secret } from '../secrets/masking.ts';
import { NotInBundle } from '../snapshot/bundled.ts';
import { nameForRules, type Snapshot, type Source, type TextView, viewOfMasked } from '../source.ts';
import { decodeText } from '../text.ts';
import { changeAt, getContent, putContent, type Update, withUpdates } from './content.ts';
import { bytesOf, type Document, openDocument } from './document.ts';
import { orProblem, type Problem, Refusal } from './refusal.ts';
import { applyRewrites } from './rewrites.ts';
import { applyEdits, refuseLarge, replaceText, type TextEdit } from './text-edits.ts';
import { treePath } from './tree-path.ts';

const FILES_PER_REWRITE = 1000;
const FILES_AT_ONCE = 16;

export type Edited<Extra = unknown> = ({ changes: Changes } & Extra) | { problem: Problem };

/** By path: the number of replacements in each file that had any, and why each of some others was left alone. */
interface Rewritten {
  counts: Record<string, number>;
  refused: Record<string, string>;
}

/** The snapshot with changes laid over it. It never changes: an edit returns the whole of the new changes. */
export class Draft implements Source {
  private listing: readonly SnapshotFile[] | undefined;

  private constructor(
    private readonly store: Store,
    private readonly snapshot: Snapshot,
    private readonly maskKey: string,
    readonly changes: Changes,
  ) {}

  static async of(store: Store, snapshot: Snapshot, changes: Changes): Promise<Draft> {
    // A bundle has neither the contents of changed files nor the key with which to mask them.
    if (store instanceof ReadOnlyStore) throw new NotInBundle(`${store.location} does not hold changed files.`);
    return new Draft(store, snapshot, (await storeIdentity(store)).maskKey, changes);
  }

  get files(): readonly SnapshotFile[] {
    this.listing ??= [
      ...this.snapshot.files.filter(({ path }) => !Object.hasOwn(this.changes, path)),
      ...Object.keys(this.changes).flatMap((path) => this.file(path) ?? []),
    ].sort(byPath);
    return this.listing;
  }

  get packed(): Source['packed'] {
    return this.snapshot.packed;
  }

  file(path: string): SnapshotFile | undefined {
    const content = changeAt(this.changes, path);
    if (!content) return content === null ? undefined : this.snapshot.file(path);
    const { mode, blob, bytes, lines, unreadable } = content;
    const foreign = this.snapshot.file(this.originOf(path))?.foreign;
    return { path, mode, blob, bytes, lines, ...(unreadable && { unreadable }), ...(foreign && { foreign }) };
  }

  /** Where the file was in the snapshot, if it was there. */
  originOf(path: string): string {
    return changeAt(this.changes, path)?.from ?? path;
  }

  /** Neither decoded nor masked. */
  async bytes(path: string): Promise<Buffer> {
    const content = changeAt(this.changes, path);
    if (content === null) throw new Error(`${path} has been removed.`);
    return content ? getContent(this.store, content) : this.snapshot.bytes(path);
  }

  async read(path: string): Promise<TextView> {
    if (!Object.hasOwn(this.changes, path)) return this.snapshot.read(path);
    const { text, secrets } = await this.open(path);
    return viewOfMasked(text, secrets, decodeText(await this.bytes(path))?.text ?? '');
  }

  /** All of the edits, in order, or none. */
  edit(path: string, edits: readonly TextEdit[]): Promise<Edited> {
    return orProblem(async () => this.with([await this.save(applyEdits(await this.open(treePath(path)), edits))]));
  }

  write(given: string, content: string): Promise<Edited> {
    return orProblem(async () => {
      const path = treePath(given);
      if (!this.file(path)) this.requireRoom(path);
      const document = this.file(path) ? await this.open(path) : openDocument(path, Buffer.alloc(0), this.maskKey);
      return this.with([await this.save(replaceText(document, content))]);
    });
  }

  /** A move to null deletes the file. */
  move(from: string, to: string | null): Promise<Edited> {
    return orProblem(async () => {
      const { path: source, mode } = this.requireText(treePath(from));
      if (to === null) return this.with([[source, null]]);
      const path = treePath(to);
      this.requireRoom(path);
      const origin = this.snapshot.file(this.originOf(source))?.path;
      const content = await putContent(this.store, { path, bytes: await this.bytes(source), mode, from: origin });
      return this.with([
        [source, null],
        [path, content],
      ]);
    });
  }

  /**
   * A playbook's rules work on the `real` text. A model's work on the masked text, or it could probe a secret with them.
   * A file that cannot be rewritten safely is left as it is, and is named in `refused`.
   */
  rewrite(
    paths: readonly string[],
    rewrites: readonly Rewrite[],
    text: 'real' | 'masked' = 'masked',
  ): Promise<Edited<Rewritten>> {
    return orProblem(async () => {
      const limit = pLimit(FILES_AT_ONCE);
      const open = async (path: string) =>
        text === 'real' ? openDocument(path, await this.bytes(this.requireText(path).path)) : this.open(path);
      const nameOf = (path: string) =>
        nameForRules({ path, readsAs: this.snapshot.file(this.originOf(path))?.readsAs });
      const updates: Update[] = [];
      const [counts, refused] = [new Map<string, number>(), new Map<string, string>()];
      for (const batch of chunks([...new Set(paths.map(treePath))], FILES_PER_REWRITE)) {
        const results = await applyRewrites(
          await Promise.all(batch.map((path) => limit(open, path))),
          rewrites,
          nameOf,
        );
        for (const { document, refusal } of results) if (refusal) refused.set(document.path, refusal);
        const changed = results.filter(({ count, refusal }) => count > 0 && !refusal);
        updates.push(...(await Promise.all(changed.map(({ document }) => limit(() => this.save(document))))));
        for (const { document, count } of changed) counts.set(document.path, count);
      }
      return { ...this.with(updates), counts: Object.fromEntries(counts), refused: Object.fromEntries(refused) };
    });
  }

  private with(updates: Update[]): { changes: Changes } {
    return { changes: withUpdates(this.snapshot, this.changes, updates) };
  }

  private async open(path: string): Promise<Document> {
    this.requireText(path);
    return openDocument(
      path,
      await this.bytes(path),
      this.maskKey,
      await this.earlierSecrets(path),
      this.snapshot.masking,
    );
  }

  /** Those that the snapshot's version of a changed file shows nowhere in the clear. */
  private async earlierSecrets(path: string): Promise<Secret[]> {
    const original = changeAt(this.changes, path) && this.snapshot.file(this.originOf(path));
    if (!original || original.unreadable) return [];
    const decoded = decodeText(await this.snapshot.bytes(original.path));
    const { text, secrets } = maskSecrets(decoded?.text ?? '', this.maskKey, original.path, this.snapshot.masking);
    return secrets.filter(({ value }) => !text.includes(value));
  }

  private async save(document: Document): Promise<Update> {
    const { path } = document;
    const bytes = bytesOf(document);
    refuseLarge(path, bytes.length);
    const mode = this.file(path)?.mode ?? Mode.file;
    const content = await putContent(this.store, { path, bytes, mode, from: this.originOf(path) });
    if (!content.unreadable) return [path, content];
    throw new Refusal('not_text', `${path} would become unreadable: ${content.unreadable}.`, 'Write ordinary text.');
  }

  private requireText(path: string): SnapshotFile {
    const file = this.file(path);
    if (!file) throw new Refusal('not_found', `There is no file ${path}.`, 'List the files to find its path.');
    if (!file.unreadable) return file;
    throw new Refusal('not_text', `${path} is not a text file: ${file.unreadable}.`, 'Leave this file as it is.');
  }

  private requireRoom(path: string): void {
    const refuse = (code: string, why: string) => new Refusal(code, why, 'Choose another path.');
    if (this.file(path)) throw refuse('exists', `${path} already exists.`);
    const obstacle = foldersOf(path).flatMap((folder) => this.file(folder) ?? [])[0];
    if (obstacle) throw refuse('bad_path', `${obstacle.path} is not a folder (${obstacle.unreadable ?? 'a file'}).`);
    const folder = `${path}/`;
    const isInside = (other: string) => other.startsWith(folder) && this.file(other) !== undefined;
    if (Object.keys(this.changes).some(isInside) || this.snapshot.files.some((file) => isInside(file.path))) {
      throw refuse('bad_path', `${path} is a folder.`);
    }
  }
}
