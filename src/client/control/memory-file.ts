// Edits the file of dismissals and lessons as a document rather than as a value, so that comments stay.

import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { type Document, isSeq, parseDocument } from 'yaml';
import { UsageError } from '../../contracts/errors.ts';
import { MemoryFile } from '../../contracts/memory.ts';
import { plainYaml } from '../../plan/yaml-file.ts';
import { readMemoryFile } from '../../record/dismissed.ts';
import { waitForLock } from '../../store/lock.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { decodeText } from '../../workspace/text.ts';

const MAX_FILE_BYTES = 1024 * 1024;
const HEADER =
  '# Pass this file to `muster audit --dismissals`. An entry lapses when the code that it cites changes.\n';

/** Replaces an entry of the same id. Returns the file's real path. */
export function addEntry(home: string, file: string, list: keyof MemoryFile, entry: { id: string }): Promise<string> {
  return edit(home, file, (document, { [list]: known }) => {
    const index = known.findIndex(({ id }) => id === entry.id);
    const entries = [...known.filter(({ id }) => id !== entry.id), entry];
    if (!MemoryFile.shape[list].safeParse(entries).success) throw pastLimit(file);
    const node = document.get(list);
    if (!isSeq(node)) return document.set(list, document.createNode(entries));
    node.flow &&= known.length > 0;
    node.set(index < 0 ? known.length : index, document.createNode(entry));
  });
}

/** Returns whether there was none. */
export async function createMemoryFile(file: string): Promise<boolean> {
  if (existsSync(file)) return false;
  await replaceFile(file, `${HEADER}dismissals: []\n`);
  return true;
}

export async function removeDismissals(home: string, file: string, ids: string[]): Promise<void> {
  await edit(home, file, (document, { dismissals }) => {
    for (const [index, { id }] of [...dismissals.entries()].reverse())
      if (ids.includes(id)) document.deleteIn(['dismissals', index]);
  });
}

async function edit(home: string, named: string, change: (document: Document, known: MemoryFile) => void) {
  const file = await realpath(named).catch(() => named);
  const lock = await waitForLock(join(home, 'dismissals.lock'));
  try {
    const known = await readMemoryFile(file);
    const text = existsSync(file) ? (decodeText(await readFile(file))?.text ?? '') : HEADER;
    const document = parseDocument(plainYaml(text));
    change(document, known);
    const edited = document.toString({ lineWidth: 0 }).replaceAll('\n', text.includes('\r\n') ? '\r\n' : '\n');
    if (Buffer.byteLength(edited) > MAX_FILE_BYTES) throw pastLimit(file);
    await replaceFile(file, edited).catch(({ code }) => {
      throw new UsageError(`${file} cannot be written (${code}). Give --dismissals a file in a folder that exists.`);
    });
    return file;
  } finally {
    await lock.release();
  }
}

function pastLimit(file: string): UsageError {
  return new UsageError(`${file} cannot take this entry: it would pass a limit. Remove the entries that have lapsed.`);
}
