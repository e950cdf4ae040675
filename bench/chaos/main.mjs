// Runs audits, migrations, fixes and campaigns under injected faults, and checks the six promises after each. See docs/chaos.md.

import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { fail } from '../../scripts/lib/project.mjs';
import { prepareMuster } from '../lib/programs.mjs';

/** With no model call at all. A limit on the whole run would fail a slow machine. */
const STUCK_MS = 10 * 60_000;
/** A seed picks one of each. The two counts share no factor, so twelve seeds give every pair. */
const WORKS = ['audit', 'migration', 'fixes', 'campaign'];
const SETTINGS = ['embedded', 'fleet', 'fleet on S3'];
const DEFAULTS = { seed: 1, runs: 4, 'at-once': 4, units: 24 };

const options = readOptions();
const env = await prepareMuster();
// These import the build, which is there only now.
const [{ disturb }, { brokenPromises, outcomeOf }, { Stage }, { startS3 }, { default: pLimit }] = await Promise.all([
  import('./faults.mjs'),
  import('./promises.mjs'),
  import('./stage.mjs'),
  import('./support.mjs'),
  import('p-limit'),
]);

let s3;
const undisturbed = new Map();
const counts = {};
const seeds = Array.from({ length: options.runs }, (_, index) => options.seed + index);
const limit = pLimit(options['at-once']);
const verdicts = await Promise.all(seeds.map((seed) => limit(trial, seed)));
await (await s3)?.stop();
const failures = verdicts.filter((isKept) => !isKept).length;
for (const [name, count] of Object.entries(counts).sort()) console.log(`${String(count).padStart(6)}  ${name}`);
console.log(`${total(counts)} faults in ${seeds.length} runs. ${failures || 'None'} broke a promise.`);
process.exit(failures > 0 ? 1 : 0);

/** The seed fixes the kind of run and the sequence of faults. Where each one lands is up to the scheduler. */
async function trial(seed) {
  const [kind, setting] = [WORKS, SETTINGS].map((all) => all[(seed - 1) % all.length]);
  if (!undisturbed.has(kind)) undisturbed.set(kind, runUndisturbed(kind));
  const expected = await undisturbed.get(kind);

  const stage = await openStage(kind, setting, seed);
  const own = {};
  const disturbing = disturb(stage, seeded(`faults ${seed}`), own);
  const report = await Promise.race([stage.followToEnd(), whenStuck(stage)]);
  stage.isOver = true;
  await disturbing;
  const broken = await brokenPromises(stage, report, expected);
  await stage.close({ keep: broken.length > 0 });

  for (const [name, count] of Object.entries(own)) counts[name] = (counts[name] ?? 0) + count;
  const verdict = broken.length > 0 ? [`BROKEN, kept in ${stage.folder}`, ...broken].join('\n  ') : 'promises kept';
  console.log(`seed ${seed}: ${kind}, ${setting}, ${total(own)} faults: ${verdict}`);
  return broken.length === 0;
}

async function whenStuck({ model }) {
  for (let seen = -1; seen < model.calls.length; await sleep(STUCK_MS)) seen = model.calls.length;
}

async function runUndisturbed(kind) {
  const stage = await openStage(kind, 'embedded', 0);
  const report = await stage.followToEnd();
  const outcome = report.status === 'complete' ? await outcomeOf(stage, report) : undefined;
  await stage.close({ keep: !outcome?.result.length });
  if (!outcome?.result.length)
    fail(`An undisturbed ${kind} gave no result. ${report.gaps.join(' ')} See ${stage.folder}.`);
  return outcome;
}

async function openStage(kind, setting, seed) {
  const onS3 = setting.endsWith('S3');
  if (onS3) s3 ??= startS3();
  const stage = new Stage({
    work: (await import(`./works/${kind}.mjs`))[kind],
    isFleet: setting !== 'embedded',
    s3: onS3 ? (await s3).env : undefined,
    units: options.units,
    random: seeded(`stage ${seed}`),
    env,
  });
  await stage.open();
  return stage;
}

function seeded(seed) {
  let drawn = 0;
  return () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

function total(byName) {
  return Object.values(byName).reduce((sum, count) => sum + count, 0);
}

function readOptions() {
  const names = Object.keys(DEFAULTS);
  const { values } = parseArgs({ options: Object.fromEntries(names.map((name) => [name, { type: 'string' }])) });
  const numberOf = (name) => {
    const value = Number(values[name] ?? DEFAULTS[name]);
    return Number.isInteger(value) && value > 0 ? value : fail(`--${name} takes a whole number above zero.`);
  };
  return Object.fromEntries(names.map((name) => [name, numberOf(name)]));
}
