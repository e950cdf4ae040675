// A pack is stored in parts that end where its own bytes say. So the packs of two snapshots that differ in a file share
// all their parts but a few.

import { open } from 'node:fs/promises';
import type { Ref } from '../../contracts/snapshot.ts';
import { getArtifact, putArtifact } from '../../store/artifacts.ts';
import type { Store } from '../../store/store.ts';

/** Compressed data is as good as random, so any two bytes come by once in this many. */
const MARK = Buffer.from([0x9e, 0x37]);
const MARK_EVERY_BYTES = 2 ** 16;
/** A large pack is cut at fewer of its marks, for about this many parts or up to twice that. */
const PARTS = 128;
const MIN_PART_BYTES = 4096;
const MAX_PART_BYTES = 32_000_000;
const PARALLEL_WRITES = 8;

export async function storePack(store: Store, path: string): Promise<Ref[]> {
  const refs: Promise<Ref>[] = [];
  for await (const part of partsOf(path)) {
    const ref = putArtifact(store, part);
    ref.catch(() => {}); // It is awaited in its turn.
    await refs.at(-PARALLEL_WRITES);
    refs.push(ref);
  }
  return Promise.all(refs);
}

export async function* loadPack(store: Store, parts: Ref[]): AsyncGenerator<Buffer> {
  for (const part of parts) yield await getArtifact(store, part);
}

async function* partsOf(path: string): AsyncGenerator<Buffer> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const oneIn = 2 ** Math.max(0, Math.floor(Math.log2(size / PARTS / MARK_EVERY_BYTES)));
    for (let position = 0; position < size; ) {
      const { buffer } = await file.read({ buffer: Buffer.alloc(Math.min(MAX_PART_BYTES, size - position)), position });
      const isLast = position + buffer.length === size;
      let start = 0;
      for (let end = nextEnd(buffer, start, oneIn); end; end = nextEnd(buffer, start, oneIn)) {
        yield buffer.subarray(start, end);
        start = end;
      }
      const isRestAPart = isLast || start === 0;
      if (isRestAPart) yield buffer.subarray(start);
      position += isRestAPart ? buffer.length : start;
    }
  } finally {
    await file.close();
  }
}

function nextEnd(bytes: Buffer, start: number, oneIn: number): number | undefined {
  for (let at = bytes.indexOf(MARK, start + MIN_PART_BYTES); at >= 0; at = bytes.indexOf(MARK, at + 1))
    if (bytes.readUInt16BE(at - 2) % oneIn === 0) return at;
  return undefined;
}
