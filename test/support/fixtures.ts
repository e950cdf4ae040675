// The sets in test/fixtures, each what a user of a release had. Never record one again to make a test pass: guard a change
// to a workflow with `patched()`, and give a change to a format its migration.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { packageRoot } from '../../src/contracts/package.ts';

const FIXTURES = join(packageRoot, 'test/fixtures');

/** It is a single set, from before sets had a facts.json. */
const FORMAT_1 = {
  stage: '/tmp/muster-fixtures',
  runs: {
    audit: 'complete',
    rules: 'complete',
    question: 'complete',
    migration: 'complete',
    cancelled: 'cancelled',
    paused: 'paused',
    mend: 'waiting',
    noted: 'waiting',
  },
};

export class FixtureSet {
  constructor(
    readonly label: string,
    /** That of the file in scripts/lib/fixtures/sets which recorded it. */
    readonly name: string,
  ) {}

  /** The folder in which it was recorded, the status of each run, and whatever else it takes to go on with them. */
  get facts() {
    return this.label === 'format-1' ? FORMAT_1 : JSON.parse(this.read('facts.json').toString());
  }

  path(file = ''): string {
    return join(FIXTURES, this.label, file);
  }

  read(file: string): Buffer {
    return readFileSync(this.path(file));
  }

  /** The paths of its files whose names end so. */
  ending(text: string): string[] {
    return readdirSync(this.path()).flatMap((file) => (file.endsWith(text) ? this.path(file) : []));
  }

  /** What the stage held, by path. Format-1 has only the store there, and its repository in project.bundle. */
  stageFiles(): Record<string, Buffer> {
    const [file, prefix] = this.label === 'format-1' ? ['store.json.gz', 'home/store/'] : ['stage.json.gz', ''];
    const encoded = Object.entries<string>(JSON.parse(gunzipSync(this.read(file)).toString()));
    return Object.fromEntries(encoded.map(([path, text]) => [prefix + path, Buffer.from(text, 'base64')]));
  }
}

export const allSets = readdirSync(FIXTURES).flatMap((format) =>
  format === 'format-1'
    ? new FixtureSet(format, 'basics')
    : readdirSync(join(FIXTURES, format)).map((name) => new FixtureSet(`${format}/${name}`, name)),
);

/** One of each release that has it. */
export function setsNamed(name: string): FixtureSet[] {
  const sets = allSets.filter((set) => set.name === name);
  if (sets.length === 0) throw new Error(`No release has the set ${name}.`);
  return sets;
}
