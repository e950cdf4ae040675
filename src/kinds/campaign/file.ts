// The campaign's YAML file: what it may say, and what is wrong with it.

import { realpath } from 'node:fs/promises';
import { dirname, resolve, sep } from 'node:path';
import { z } from 'zod';
import { countBy } from '../../contracts/collections.ts';
import { expandHome } from '../../contracts/home.ts';
import { PlaybookText } from '../../contracts/playbook.ts';
import { type Problem, suggest } from '../../plan/problems.ts';
import { readYamlFile } from '../../plan/yaml-file.ts';
import { faultOfAddress, looksLikeAddress, nameOf, placeOfAddress } from '../../workspace/git/address.ts';

const MAX_REPOSITORIES = 1000;

/** YAML reads `1.10` as a number, which loses its last digit. */
const Text = z.string('expected text; put quotes around a number').trim().min(1).max(2000);
const Name = Text.regex(/^[A-Za-z0-9][\w.-]{0,59}$/, 'a name has up to 60 letters, digits, ".", "_" and "-"');

const Entry = z.strictObject({
  path: Text.optional(),
  url: Text.optional(),
  ref: Text.regex(/^(?![-/.])(?!.*(\.\.|@\{))[^\s\p{C}~^:?*[\\]+$/u, 'give a branch, a tag or a commit').optional(),
  name: Name.optional(),
  after: z.preprocess((value) => [value].flat(), z.array(Text).max(MAX_REPOSITORIES)).optional(),
  setup: PlaybookText.optional(),
  test: PlaybookText.optional(),
  dismissals: Text.optional(),
});

const CampaignFile = z.strictObject({
  kind: z.literal('campaign'),
  name: Name,
  description: z.string().optional(),
  playbook: Text,
  repositories: z
    .array(z.preprocess(entryOf, Entry))
    .min(1, 'name at least one folder or git address')
    .max(MAX_REPOSITORIES, 'there are more than 1,000, which is the limit. Split the campaign'),
});
type CampaignFile = z.infer<typeof CampaignFile>;

/** With its paths made absolute. `url` may hold credentials. */
export interface ListedRepository extends z.infer<typeof Entry> {
  name: string;
  after: string[];
  /** The same for two entries that are one repository. */
  place: string;
}

/** `problemsOf` finds what is wrong with the playbook, and with the entries for that playbook. */
export async function readCampaignFile(
  path: string,
  problemsOf: (file: CampaignFile) => Promise<Problem[]>,
): Promise<{ name: string; repositories: ListedRepository[] }> {
  let listed: ListedRepository[] = [];
  const { name } = await readYamlFile(path, CampaignFile, 'campaign', async (file) => {
    const faults = file.repositories.flatMap(entryProblems);
    if (faults.length > 0) return faults;
    listed = await named(file.repositories, dirname(path));
    return [...duplicates(listed), ...orderProblems(listed), ...(await problemsOf(file))];
  });
  return { name, repositories: inOrder(listed) };
}

/** A path in the file is relative to the file. */
export function pathFrom(folder: string, path: string): string {
  return resolve(folder, expandHome(path));
}

function entryOf(value: unknown) {
  // An address with a colon after it has become a key, and an error must not quote it.
  if (typeof value !== 'string') return Object.keys(value ?? {}).some(looksLikeAddress) ? {} : (value ?? {});
  const text = value.trim();
  return looksLikeAddress(text) || /^-|[^\\/]\.git\/?$/.test(text) ? { url: text } : { path: text };
}

function entryProblems({ path, url, ref }: z.infer<typeof Entry>, index: number): Problem[] {
  const fault =
    (!path === !url && 'give either "path" or "url"') ||
    (path && looksLikeAddress(path) && 'this is an address, so call it "url"') ||
    (path?.includes('*') && 'a glob is not expanded. List each folder') ||
    (path && ref && 'a folder is taken as it is. For a "ref", give the folder as "url", and it is cloned') ||
    (url && faultOfAddress(url));
  return fault ? [{ path: ['repositories', index], message: fault }] : [];
}

/** By the end of its path, or where several end alike, by that and what tells them apart. */
async function named(entries: CampaignFile['repositories'], folder: string): Promise<ListedRepository[]> {
  const located = await Promise.all(
    entries.map(async (entry) => {
      const path = entry.path && pathFrom(folder, entry.path);
      const url = entry.url && (looksLikeAddress(entry.url) ? entry.url : pathFrom(folder, entry.url));
      const place = path ? await realpath(path).catch(() => path) : placeOfAddress(url ?? '');
      const [last = '', above = ''] = (path ?? place).split(path ? sep : '/').reverse();
      const dismissals = entry.dismissals && pathFrom(folder, entry.dismissals);
      return { ...entry, path, url, dismissals, place: `${place} ${entry.ref ?? ''}`, last, above };
    }),
  );
  const counts = new Map(countBy(located, ({ name, last }) => (name ?? nameOf(last)).toLowerCase()));
  return located.map(({ last, above, name, after = [], ...entry }) => {
    const longer = entry.ref ? `${above}-${last}-${entry.ref}` : `${above}-${last}`;
    return { ...entry, after, name: name ?? nameOf(counts.get(nameOf(last).toLowerCase()) === 1 ? last : longer) };
  });
}

function duplicates(listed: ListedRepository[]): Problem[] {
  const places = new Map<string, number>();
  const names = new Set<string>();
  return listed.flatMap(({ name, place }, index) => {
    const message =
      (places.has(place) && `this is the same repository as repositories[${places.get(place)}]. Keep one`) ||
      (names.has(name.toLowerCase()) && `another repository is called ${name}. Give this one another "name"`);
    places.set(place, places.get(place) ?? index);
    names.add(name.toLowerCase());
    return message ? { path: ['repositories', index], message } : [];
  });
}

function orderProblems(listed: ListedRepository[]): Problem[] {
  const names = listed.map(({ name }) => name);
  const unknown = listed.flatMap(({ after }, index) =>
    after.flatMap((name, nth) => {
      if (names.includes(name)) return [];
      const message = `no repository has this name. ${suggest(name, names).slice(0, 300)}`;
      return { path: ['repositories', index, 'after', nth], message };
    }),
  );
  const ordered = new Set(inOrder(listed));
  const stuck = new Map(listed.flatMap((each) => (ordered.has(each) ? [] : [[each.name, each] as const])));
  const [first] = stuck.keys();
  if (unknown.length > 0 || first === undefined) return unknown;
  // Each that is stuck waits for another that is, so the way from any of them comes round.
  const way: string[] = [];
  let at = first;
  while (!way.includes(at)) {
    way.push(at);
    at = stuck.get(at)?.after.find((name) => stuck.has(name)) ?? at;
  }
  const cycle = [...way.slice(way.indexOf(at)), at].join(' after ');
  return [{ path: ['repositories', names.indexOf(at), 'after'], message: `this is a cycle: ${cycle}. Take one out` }];
}

/** As listed, but each after those that it waits for. Those in a cycle, or behind one, are left out. */
function inOrder(listed: ListedRepository[]): ListedRepository[] {
  const ordered: ListedRepository[] = [];
  const placed = new Set<string>();
  for (let left = listed; ; ) {
    const next = left.find(({ after }) => after.every((name) => placed.has(name)));
    if (!next) return ordered;
    ordered.push(next);
    placed.add(next.name);
    left = left.filter((each) => each !== next);
  }
}
