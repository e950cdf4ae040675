// The manual's commands, files and links, against the real parser and loaders. test/long/manual.test.ts has its TypeScript.

import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { createProgram } from '../../src/cli/program.ts';
import { MemoryFile } from '../../src/contracts/memory.ts';
import { packageRoot } from '../../src/contracts/package.ts';
import { readLabels } from '../../src/eval/labels.ts';
import { readCampaignFile } from '../../src/kinds/campaign/file.ts';
import { kinds } from '../../src/kinds/index.ts';
import { loadPlaybook } from '../../src/launch/playbooks.ts';
import { readYamlFile } from '../../src/plan/yaml-file.ts';
import { loadConfig } from '../../src/runtime/config.ts';
import { tempFolder } from '../support/repository.ts';
import { examplesIn, pages } from './support.ts';

const read = (path) => readFileSync(join(packageRoot, path), 'utf8');
const { commands } = createProgram();

/** The arguments of each use of Muster in a script. */
function usesIn(script: string): string[][] {
  const uses = script.replaceAll('\\\n', '').matchAll(/(?:^|\s)(?:muster|npm start(?: --silent)? --) (.*)/gm);
  return [...uses].map(([, rest]) => {
    const words = rest.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g);
    const end = words.findIndex((word) => /^[#|>&;]/.test(word));
    return words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
  });
}

function parseOnly(args: string[]): void {
  const program = createProgram();
  const silent = { writeOut() {}, writeErr() {} };
  for (const command of program.commands) command.action(() => {}).configureOutput(silent);
  try {
    program.configureOutput(silent).parse(args, { from: 'user' });
  } catch (error) {
    if (error.exitCode !== 0) throw error;
  }
}

/** Gives a file to the loader of whatever it looks like. */
function load(language: string, code: string): Promise<unknown> {
  const saved = (name, text = code) => join(tempFolder({ [name]: text }), name);
  if (language === 'csv') return readLabels(saved('labels.csv'));
  const value = parse(code);
  if (value.kind === 'campaign') return readCampaignFile(saved('campaign.yaml'), async () => []);
  if (value.kind) return loadPlaybook({ kinds }, saved('playbook.yaml'));
  if (value.dismissals) return readYamlFile(saved('dismissals.yaml'), MemoryFile, 'dismissals file');
  if (!Array.isArray(value)) return loadConfig({ MUSTER_HOME: tempFolder({ 'config.yaml': code }), HOME: '/home/me' });
  if (value[0].label) return readLabels(saved('labels.yaml'));
  const checks = [{ id: 'example', description: 'An example.', rules: value }];
  return loadPlaybook({ kinds }, saved('rules.yaml', stringify({ kind: 'audit', name: 'example', checks })));
}

/** Prose may leave arguments out, so only the names are checked. */
function unknownNamesIn(prose: string): string[] {
  const { scripts } = JSON.parse(read('package.json'));
  const inCommands = [...prose.matchAll(/`muster ([a-z]+)([^`]*)`/g)].flatMap(([, name, rest]) => {
    const options = commands.find((command) => command.name() === name)?.options;
    if (!options) return name;
    return (rest.match(/--[a-z-]+/g) ?? []).filter((flag) => !options.some(({ long }) => long === flag));
  });
  const inScripts = [...prose.matchAll(/npm run ([a-z:]+)/g)].flatMap(([, name]) => (name in scripts ? [] : name));
  return [...inCommands, ...inScripts];
}

function brokenLinksIn({ path, prose }): string[] {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .trim()
      .replaceAll(' ', '-');
  const links = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)];
  return links.flatMap(([link, file, anchor]) => {
    const target = file ? posix.join(posix.dirname(path), file) : path;
    if (!existsSync(join(packageRoot, target))) return link;
    return !anchor ||
      read(target)
        .match(/^#+ .*/gm)
        .map(anchorOf)
        .includes(anchor)
      ? []
      : link;
  });
}

const uses = examplesIn('sh').flatMap(({ place, code }) => usesIn(code).map((args) => ({ place, args })));
const templates = ['audit', 'migration', 'campaign'].map((name) => `templates/${name}.yaml`);
const files = [...examplesIn('yaml', 'csv'), ...templates.map((place) => ({ place, code: read(place) }))];

test.each(uses)('$place: muster $args.0 parses', ({ args }) => {
  expect(() => parseOnly(args)).not.toThrow();
});

test.each(files)('$place loads', async ({ language, code }) => {
  await expect(load(language, code)).resolves.toBeDefined();
});

test.each(examplesIn('json'))('$place is JSON, and any command in it parses', ({ code }) => {
  for (const { args } of Object.values(JSON.parse(code).mcpServers ?? {})) parseOnly(args);
});

test.each(pages)('$path names only commands, flags, scripts and pages that exist', (page) => {
  expect([...unknownNamesIn(page.text), ...brokenLinksIn(page)]).toEqual([]);
});

test('these checks find the examples, and fail on wrong ones', async () => {
  expect(uses.length).toBeGreaterThan(30);
  expect(files.length).toBeGreaterThan(10);
  const [args] = usesIn('A=1 muster audit "my app" --fail-on grave | head # a comment');
  expect(args).toEqual(['audit', 'my app', '--fail-on', 'grave']);
  expect(() => parseOnly(args)).toThrow('grave');
  await expect(load('yaml', 'kind: audit\nname: a\nchecks: [{ id: a, descripton: b }]')).rejects.toThrow('descripton');
  await expect(load('yaml', 'provider: {}')).rejects.toThrow('provider');
  await expect(load('yaml', "- regex: '('")).rejects.toThrow('regex');
  expect(unknownNamesIn('`muster fly`, `muster list --all`, `npm run fly`')).toEqual(['fly', '--all', 'fly']);
  expect(brokenLinksIn({ path: 'README.md', prose: '[a](nowhere.md) [b](#nowhere) [c](#limits)' })).toHaveLength(2);
});
