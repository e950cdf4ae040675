import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { countBy, counted } from '../../contracts/collections.ts';
import { messageOf } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { version } from '../../contracts/package.ts';
import type { Rule } from '../../contracts/playbook.ts';
import type { SnapshotFile } from '../../contracts/snapshot.ts';
import { shortHash } from '../../store/artifacts.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { isSourceName, languageOf } from '../rules/languages.ts';
import { runRules } from '../rules/rules.ts';
import { readBatches, type Source } from '../source.ts';
import { CodeIndex } from './code-index.ts';
import { definitionFrom } from './entry-points.ts';
import { type Facts, readFacts, TEMPLATE } from './facts.ts';
import { familyOf } from './imports.ts';
import { isAuxiliary } from './purpose.ts';

const MAX_FILES = 20_000;
const BATCH_BYTES = 8 * 1024 * 1024;
const SPECIFICATION = /(?:api|swagger|spec)[^/]*\.(?:ya?ml|json)$/i;

/** Never rejects: an index that could not be made is empty, and its notices say why. */
export async function buildIndex(source: Source, home: string, { request }: Pick<Manifest, 'request'>) {
  const own = source.files.filter(({ unreadable, foreign }) => !unreadable && !foreign);
  const wanted = own.filter(({ path }) => familyOf(path) || TEMPLATE.test(path) || SPECIFICATION.test(path));
  const files = wanted
    .toSorted((a, b) => Number(isAuxiliary(a.path)) - Number(isAuxiliary(b.path)))
    .slice(0, MAX_FILES);
  const notices = unindexedLanguages(own);
  if (wanted.length > MAX_FILES)
    notices.push(`The code index holds only ${counted(MAX_FILES, 'file')}. Agents find the others by searching.`);
  try {
    const facts = await factsOf(source, files, join(home, 'indexes', `${shortHash([request.path, version], 24)}.json`));
    notices.push(...(await addEntryPoints(facts, source, own, request.playbook.entryPoints ?? [])));
    return new CodeIndex(facts, notices);
  } catch (error) {
    return new CodeIndex(new Map(), [
      `The code index could not be made, so agents had to search: ${messageOf(error)}.`,
    ]);
  }
}

/** The cache holds the facts of a project's files as they were last indexed, by blob. */
async function factsOf(source: Source, files: SnapshotFile[], cache: string): Promise<Map<string, Facts>> {
  const keyOf = (path: string) => `${source.file(path)?.blob} ${path}`;
  const known = await readFile(cache, 'utf8')
    .then((text) => new Map<string, Facts>(JSON.parse(text)))
    .catch(() => new Map<string, Facts>());
  const paths = files.map(({ path }) => path).sort();
  const fresh = paths.filter((path) => !known.has(keyOf(path)));
  for await (const batch of readBatches(source, fresh, BATCH_BYTES)) {
    for (const [index, facts] of (await readFacts(batch)).entries()) known.set(keyOf(batch[index]?.path ?? ''), facts);
  }
  if (fresh.length > 0) await writeCache(cache, JSON.stringify(paths.map(keyOf).map((key) => [key, known.get(key)])));
  return new Map(paths.map((path) => [path, known.get(keyOf(path)) as Facts]));
}

async function writeCache(cache: string, text: string): Promise<void> {
  await mkdir(dirname(cache), { recursive: true, mode: 0o700 })
    .then(() => replaceFile(cache, text))
    .catch(() => {}); // It costs only time.
}

/** Those that a playbook's own rules find. A match on one line that opens a definition stands for all of it. */
async function addEntryPoints(facts: Map<string, Facts>, source: Source, files: SnapshotFile[], rules: Rule[]) {
  if (rules.length === 0) return [];
  const check = { id: 'entry-point', severity: 'info', description: '', scope: 'file', rules } as const;
  const { matches, failures } = await runRules(
    source,
    [check],
    files.map(({ path }) => path),
  );
  for (const { path, startLine, endLine } of matches) {
    const own = facts.get(path) ?? { definitions: [], imports: [], uses: [], templates: [], registrations: [] };
    facts.set(path, own);
    if (own.registrations.some((known) => known.startLine === startLine)) continue;
    const name = ((await source.read(path)).lines[startLine - 1] ?? '').trim().slice(0, 120).toWellFormed();
    const next = definitionFrom(own.definitions, startLine);
    const marked = name.startsWith('@') || next?.startLine === startLine ? next : undefined;
    own.registrations.push({ path, startLine, endLine: marked?.endLine ?? endLine, name, isInline: Boolean(marked) });
  }
  return failures.map(({ rule, reason }) => `The rule ${rule} for entry points failed: ${reason}.`);
}

function unindexedLanguages(files: SnapshotFile[]): string[] {
  const others = files.filter(({ path }) => isSourceName(path) && !familyOf(path) && !TEMPLATE.test(path));
  const languages = countBy(others, ({ path }) => languageOf(path) ?? path.slice(path.lastIndexOf('.') + 1))
    .map(([language]) => language)
    .filter((language) => !/^(?:bash|bat|cmd|gradle|hcl|nix)$/.test(language));
  return languages.length > 0
    ? [`The code index does not cover ${languages.sort().join(', ')}. There agents find related code by searching.`]
    : [];
}
