// Each fault returns whether it found something to hit. Only those that did are counted.

import { existsSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { embeddedStatus } from '../../dist/src/runtime/temporal/embedded.js';
import { readRecord, serverFiles } from '../../dist/src/runtime/temporal/state.js';
import { until } from '../lib/programs.mjs';
import { agentOf } from './services.mjs';
import { RUN } from './stage.mjs';

/** Past the heartbeat timeout of 30 s. */
const FREEZE_MS = 34_000;

export const faults = {
  'host killed': { weight: 9, inject: (stage) => kill(stage, stage.host, 'SIGKILL') },
  'worker killed': { weight: 6, inject: (stage) => kill(stage, anyWorker(stage), 'SIGKILL') },
  'worker stopped': { weight: 2, inject: (stage) => kill(stage, anyWorker(stage, 'Serving'), 'SIGTERM') },
  'worker frozen': { weight: 2, inject: freeze },
  'server killed': { weight: 3, inject: killServer },
  'journal damaged': { weight: 1, inject: damageJournal },
  'caches deleted': { weight: 4, inject: deleteCaches },
  'store full': { weight: 10, inject: (stage) => failStore(stage, 'full') },
  'store down': { weight: 8, inject: (stage) => failStore(stage, 'down') },
  'store loses its answers': { weight: 8, inject: (stage) => failStore(stage, 'unsure') },
  'model refuses': { weight: 8, inject: (stage) => disturbModel(stage, { status: 429 }) },
  'model fails': { weight: 8, inject: (stage) => disturbModel(stage, { status: 500 }) },
  'model cuts its answer': { weight: 8, inject: (stage) => disturbModel(stage, { cut: true }) },
  'model stalls': { weight: 4, inject: (stage) => disturbModel(stage, { delayMs: 2000 }) },
};

/** Injects one fault after another until the run is over, and counts them by name. */
export async function disturb(stage, random, counts) {
  const names = Object.entries(faults).flatMap(([name, { weight }]) => Array(weight).fill(name));
  const count = (name) => {
    stage.log(`fault: ${name}`);
    counts[name] = (counts[name] ?? 0) + 1;
  };
  stage.onEffect = async (hangUp) => {
    if (random() < 0.5) hangUp();
    else await kill(stage, stage.host, 'SIGKILL');
    count('effect left unanswered');
  };
  while (!stage.isOver) {
    // Mostly by the run's progress, but also by the clock, so as to hit starts, reports and approvals.
    const target = stage.model.calls.length + 1 + random() * 2;
    const waitMs = random() < 0.15 ? random() * 3000 : 120_000;
    await until(() => stage.isOver || stage.model.calls.length >= target, waitMs);
    await sleep(random() * 60);
    const name = names[Math.floor(random() * names.length)];
    if (!stage.isOver && (await faults[name].inject(stage, random))) count(name);
  }
}

function anyWorker({ workers, random }, havingSaid = '') {
  const able = workers.filter(({ isFrozen, output }) => !isFrozen && output.stderr.includes(havingSaid));
  return able[Math.floor(random() * able.length)];
}

function beginLoss(stage, { key }) {
  const loss = { key, from: Date.now(), to: Infinity };
  stage.losses.push(loss);
  return () => {
    loss.to = Date.now();
  };
}

async function kill(stage, program, signal) {
  if (!program?.isAlive() || program.isFrozen) return false;
  // A worker that is asked to stop must lose nothing.
  const endLoss = signal === 'SIGKILL' ? beginLoss(stage, program) : undefined;
  await program.kill(signal);
  endLoss?.();
  return true;
}

/** Other faults go on meanwhile. On the embedded server the host is the worker. */
function freeze(stage) {
  const program = stage.isFleet ? anyWorker(stage, 'Serving') : stage.host;
  if (!program?.isAlive() || [stage.host, ...stage.workers].some(({ isFrozen }) => isFrozen)) return false;
  const endLoss = beginLoss(stage, program);
  program.isFrozen = program.child.kill('SIGSTOP');
  const woken = sleep(FREEZE_MS, undefined, { ref: false }).then(() => {
    program.child.kill('SIGCONT');
    program.isFrozen = false;
    endLoss();
  });
  return stage.isFleet ? true : woken.then(() => true);
}

/** Its supervisor starts it again. That must lose no call. */
async function killServer(stage) {
  const server = await embeddedStatus(stage.serverHome);
  if (!server) return false;
  process.kill(server.pid, 'SIGKILL');
  await until(async () => {
    const record = await readRecord(serverFiles(stage.serverHome));
    return stage.isOver || (record?.serving && record.pid !== server.pid);
  }, 60_000);
  return true;
}

/** One in twelve outlasts every retry that a workflow would make of a failing activity. */
async function failStore({ storeFault, random, outages }, how) {
  const outage = { from: Date.now(), to: Infinity };
  outages.push(outage);
  writeFileSync(`${storeFault}.draft`, how);
  renameSync(`${storeFault}.draft`, storeFault);
  await sleep(random() < 1 / 12 ? 10_000 : 100 + random() * 900);
  rmSync(storeFault);
  outage.to = Date.now();
  return true;
}

/** Spoils the next one or two calls. */
async function disturbModel({ model, random }, disturbance) {
  const count = 1 + Math.floor(random() * 2);
  model.disturbances.push(...Array(count).fill(disturbance));
  await until(() => model.disturbances.length === 0, 2000);
  return model.disturbances.splice(0).length < count;
}

/** Cuts one entry of an auditor's journal short. */
function damageJournal({ work, store, damage, random }) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  const journals = join(store, 'runs', RUN, 'journals');
  if (!work.takesDamage || !existsSync(journals)) return false;
  const name = pick(readdirSync(journals).filter((each) => each.startsWith('auditor')));
  const entries = name ? readdirSync(join(journals, name)).filter((each) => /^\d+\.json$/.test(each)) : [];
  if (entries.length === 0 || damage.some((each) => each.name === name)) return false;
  const [{ brief }] = JSON.parse(readFileSync(join(journals, name, '00000.json'))).steps;
  damage.push({ name, agent: agentOf(brief), at: Date.now() });
  truncateSync(join(journals, name, pick(entries)), 100);
  return true;
}

function deleteCaches(stage) {
  const { home } = anyWorker(stage) ?? stage;
  const folders = ['snapshots', 'texts', 'indexes'].map((name) => join(home, name)).filter(existsSync);
  if (!stage.work.takesDamage || folders.length === 0) return false;
  // A cache that is being made has a name that starts with a dot.
  const paths = folders.flatMap((folder) =>
    readdirSync(folder).flatMap((name) => (/^\./.test(name) ? [] : join(folder, name))),
  );
  for (const path of paths) rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  return paths.length > 0;
}
