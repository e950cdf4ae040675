import type { Evidence, Finding } from '../../../contracts/findings.ts';
import { codeOf, findAgain } from '../../../findings/cited-code.ts';
import { firstMatches } from '../../../workspace/rules/first-matches.ts';
import { regexOf } from '../../../workspace/rules/matchers.ts';
import type { Source } from '../../../workspace/source.ts';
import { escapeRegex } from '../regex.ts';
import { isText } from '../trees.ts';

/** Shorter code could stand in another file by chance. */
const MIN_TELLING_CHARS = 15;
const MAX_FILES_TRIED = 20;

interface Located {
  /** With the quotes that stand in this source, at their present places. */
  finding: Finding;
  gone: Evidence[];
  /** The files in which it is, or was last. */
  paths: string[];
}

/** Looks for each quote in its own file, and then in any other. */
export async function locate(source: Source, given: Finding): Promise<Located> {
  const { verdict, owners: _owners, firstSeen: _firstSeen, fate: _fate, sites = [], ...rest } = given;
  const find = (all: Evidence[]) =>
    Promise.all(all.map(async (cited) => (await findAgain(source, cited)) ?? elsewhere(source, cited)));
  const evidence = await find(rest.evidence);
  const places = await find(sites);
  const gone = rest.evidence.flatMap(({ url: _url, ...cited }, at) => (evidence[at] ? [] : cited));
  const finding = {
    ...rest,
    evidence: evidence.flatMap((cited) => cited ?? []),
    sites: places.flatMap((site) => site ?? []),
    ...(verdict && { verdict: { ...verdict, evidence: [] } }),
  };
  const all = [evidence[0] ?? rest.evidence[0], ...sites.map((site, at) => places[at] ?? site)];
  const paths = [...new Set(all.flatMap((site) => site?.path ?? []))].filter((path) => isText(source, path));
  return { finding, gone, paths };
}

/** Only if exactly one file has it. */
async function elsewhere(source: Source, cited: Evidence): Promise<Evidence | undefined> {
  const [longest = ''] = codeOf(cited)
    .split('\n')
    .map((line) => line.trim())
    .sort((a, b) => b.length - a.length);
  if (longest.length < MIN_TELLING_CHARS) return undefined;
  const regex = regexOf({
    regex: escapeRegex(longest.slice(0, 200))
      .replace(/MASKED_\w+/g, '\\w+')
      .replace(/\s+/g, '\\s*'),
  });
  const paths = source.files.flatMap(({ path, foreign }) => (foreign ? [] : path));
  const holders = [...(await firstMatches(source, regex, paths, 'masked')).keys()].slice(0, MAX_FILES_TRIED);
  const found = (await Promise.all(holders.map((path) => findAgain(source, { ...cited, path })))).filter(Boolean);
  return found.length === 1 ? found[0] : undefined;
}
