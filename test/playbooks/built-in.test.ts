import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packageRoot } from '../../src/contracts/package.ts';
import { kinds } from '../../src/kinds/index.ts';
import { loadPlaybook, playbookProblems } from '../../src/launch/playbooks.ts';
import { runRules } from '../../src/workspace/rules/rules.ts';
import { snapshotOf } from '../workspace/support.ts';

const shop = join(packageRoot, 'examples/shop');

describe.each(['security', 'bugs', 'error-handling'])('%s', (name) => {
  test('every rule has examples of both kinds, and they hold', async () => {
    const playbook = await loadPlaybook({ kinds }, name);
    const rules = playbook.checks.flatMap((check) => check.rules);
    expect(rules.filter(({ id, examples }) => !id || !examples?.match.length || !examples.skip.length)).toEqual([]);
    expect(await playbookProblems({ kinds }, playbook)).toEqual([]);
    expect(rules.flatMap((rule) => rule.language)).toEqual(
      expect.arrayContaining(['javascript', 'typescript', 'python', 'go', 'java']),
    );
    expect(playbook.checks.at(-1).id).toBe('other');
  });

  test("the rules find in the shop just what the shop's page says", async () => {
    const page = readFileSync(join(shop, 'README.md'), 'utf8').replace(/ +/g, ' ');
    const planted = page.matchAll(new RegExp(`^\\| \`${name}\` \\| \`(.+?)\`.*\\| rule \\|$`, 'gm'));
    const lookAlikes = name === 'security' ? page.matchAll(/^\| `(.+?)`.*\| match it/gm) : [];
    const { snapshot, paths } = await snapshotOf(join(shop, 'project'));
    const { matches, failures } = await runRules(snapshot, (await loadPlaybook({ kinds }, name)).checks, paths);
    expect(failures).toEqual([]);
    expect(matches.map((match) => `${match.path}:${match.startLine}`).sort()).toEqual(
      [...planted, ...lookAlikes].map(([, place]) => place).sort(),
    );
  });
});
