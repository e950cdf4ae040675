import { createHash } from 'node:crypto';

/** A function gives a long text piece by piece, and anew for each try. */
export type Content = Uint8Array | string | (() => Iterable<string>);

/** The lasting record of every run. Keys are relative paths with forward slashes. */
export interface Store {
  /** Where it is, for messages. */
  readonly location: string;
  get(key: string): Promise<Buffer | undefined>;
  /**
   * Writes durably and whole, unless the key exists. Of several racing writers at most one gets true: none does if
   * the winner's answer was lost, and it tried again.
   */
  create(key: string, bytes: Uint8Array | string): Promise<boolean>;
  /** Replaces a value in one step. With `durable: false` a power cut may lose it. */
  put(key: string, bytes: Content, options?: { durable?: boolean }): Promise<void>;
  /** Gives a value a second key durably, at no cost in space. False if it has not, as when that key is taken. */
  link?(from: string, to: string): Promise<boolean>;
  /** The names directly under a folder, sorted. */
  list(folder: string): Promise<string[]>;
  /** Removes a key, or a folder with all it holds. */
  remove(key: string): Promise<void>;
}

/** Something stored is missing or fails its checksum. */
export class DamagedError extends Error {
  override readonly name = 'DamagedError';
}

const CHECKSUM = /,"checksum":"([0-9a-f]{32})"\}$/;

/** An object as JSON that ends in its own checksum, so that a change which leaves it valid is noticed too. */
export function checksummed(value: object, indent = 0): string {
  const body = JSON.stringify(value, null, indent).slice(0, -1);
  return `${body},"checksum":"${digestOf(body)}"}`;
}

/** What Muster 0.1 wrote has no checksum. */
export async function getJson<T>(store: Store, key: string): Promise<T | undefined> {
  const text = (await store.get(key))?.toString();
  if (text === undefined) return undefined;
  const [ending = '', checksum] = CHECKSUM.exec(text.slice(-64)) ?? [];
  const body = text.slice(0, text.length - ending.length);
  try {
    if (!checksum) return JSON.parse(text);
    if (checksum === digestOf(body)) return JSON.parse(`${body}}`);
  } catch {
    // It is no JSON.
  }
  throw new DamagedError(`${key} in ${store.location} is damaged. Restore it from a backup, or start a new run.`);
}

/** Undefined for what is damaged, which is then added to `damage`. */
export function unlessDamaged<T>(reading: Promise<T>, damage: string[] = []): Promise<T | undefined> {
  return reading.catch((error) => {
    if (!(error instanceof DamagedError)) throw error;
    if (!damage.includes(error.message)) damage.push(error.message);
    return undefined;
  });
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

/** Names that begin with a dot are the store's own. */
export function keyParts(key: string): string[] {
  const parts = key.split('/');
  if (parts.some((part) => part === '' || part.startsWith('.') || part.includes('\\'))) {
    throw new Error(`Not a store key: ${JSON.stringify(key)}`);
  }
  return parts;
}
