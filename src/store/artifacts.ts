import { createHash } from 'node:crypto';
import { stringifyChunked } from '@discoveryjs/json-ext';
import type { Ref } from '../contracts/snapshot.ts';
import { type Content, DamagedError, type Store } from './store.ts';

const PIECE_CHARS = 64 * 1024;

export function sha256(bytes: Content): string {
  const hash = createHash('sha256');
  for (const piece of typeof bytes === 'function' ? bytes() : [bytes]) hash.update(piece);
  return hash.digest('hex');
}

/** A short name for a value that is built the same way each time. */
export function shortHash(value: unknown, length = 12): string {
  return sha256(JSON.stringify(value)).slice(0, length);
}

export function isRef(text: string): boolean {
  return /^[0-9a-f]{64}$/.test(text);
}

export function artifactKey(ref: Ref): string {
  return `artifacts/${ref.slice(0, 2)}/${ref}`;
}

export async function putArtifact(store: Store, bytes: Content): Promise<Ref> {
  const ref = sha256(bytes);
  const key = artifactKey(ref);
  const stored = await store.get(key);
  // Whoever has the content at hand can fix a damaged copy.
  if (!stored || sha256(stored) !== ref) await store.put(key, bytes);
  return ref;
}

export async function getArtifact(store: Store, ref: Ref): Promise<Buffer> {
  const bytes = await store.get(artifactKey(ref));
  if (bytes && sha256(bytes) === ref) return bytes;
  throw new DamagedError(
    `Artifact ${ref} in ${store.location} is ${bytes ? 'damaged' : 'missing'}. ` +
      'Restore it from a backup, or start a new run.',
  );
}

export function putJsonArtifact(store: Store, value: unknown): Promise<Ref> {
  return putArtifact(store, Buffer.from(JSON.stringify(value)));
}

/** The same bytes, for a value that names every file: its whole text is never in memory. */
export function putLongJsonArtifact(store: Store, value: object): Promise<Ref> {
  return putArtifact(store, () => stringifyChunked(value, { highWaterMark: PIECE_CHARS }));
}

export async function getJsonArtifact<T>(store: Store, ref: Ref): Promise<T> {
  return JSON.parse((await getArtifact(store, ref)).toString());
}
