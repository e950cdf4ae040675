import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, UsageError } from '../contracts/errors.ts';
import { packageRoot } from '../contracts/package.ts';
import { placeIn } from '../contracts/protocol/place.ts';
import type { Ref } from '../contracts/snapshot.ts';
import { getArtifact } from '../store/artifacts.ts';
import { replaceFile } from '../store/replace-file.ts';
import type { Storage } from '../workspace/snapshot/cache.ts';
import { isUserTool, type UserTool } from './define.ts';

/** Stand in a stored module for what Muster provides, since an upgrade may install it elsewhere. */
export const OWN_IMPORTS = { define: 'muster:define', zod: 'muster:zod' };

/** The tools that a stored module exports, by themselves or in lists. */
export async function loadTools({ home, store }: Storage, ref: Ref): Promise<UserTool[]> {
  const folder = join(home, 'modules');
  const path = join(folder, `${ref}.mjs`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await replaceFile(path, linked((await getArtifact(store, ref)).toString()));
  process.setSourceMapsEnabled(true);
  const exported = await import(pathToFileURL(path).href).catch((error) => {
    throw new UsageError(`The tools cannot be loaded: ${withPlace(error)}`);
  });
  return [...new Set(Object.values(exported).flat().filter(isUserTool))];
}

function linked(code: string): string {
  const define = pathToFileURL(join(packageRoot, 'dist/src/tools/define.js')).href;
  return code
    .replaceAll(`"${OWN_IMPORTS.define}"`, () => JSON.stringify(define))
    .replaceAll(`"${OWN_IMPORTS.zod}"`, () => JSON.stringify(import.meta.resolve('zod')));
}

/** An error's message, with the innermost place in the user's own code. */
export function withPlace(error: unknown): string {
  const place = error instanceof Error && placeIn(error.stack);
  return place ? `${messageOf(error)} (${place})` : messageOf(error);
}
