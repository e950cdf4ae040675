// A tour of Muster on copies of the examples. Every command is the real one; only the model is scripted.

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ensureBuilt } from './lib/compile.mjs';
import { demoReply } from './lib/demo-model.mjs';
import { say } from './lib/project.mjs';

/** Long enough for the progress to be seen. */
const REPLY_MS = 500;

await ensureBuilt();
const { startScriptedModel } = await import('../dist/src/testing/scripted-model.js');
const { Stage } = await import('./lib/demo-stage.mjs');

const answered = [];
let isKillDue = true;
const model = await startScriptedModel(async (request) => {
  await sleep(REPLY_MS, undefined, { signal: request.signal });
  if (isKillDue && request.role === 'verifier') {
    stage.kill();
    await once(request.signal, 'abort');
  } else answered.push(JSON.stringify(request.body));
  return demoReply(request);
});
const stage = new Stage(model.url);

async function audit() {
  await stage.scene(
    'Audit, and kill it halfway',
    'Three files of a shop with planted flaws. The model is a script, not a real one: it gives prepared answers, and ' +
      'invents one quote. Once the verifiers are at work, the process gets kill -9.',
  );
  const files = '--include src/routes/products.js --include src/routes/admin.js --include src/config.js';
  await stage.run(`muster audit shop --id shop ${files} --unit-files 1`, 'SIGKILL');
  stage.narrate(`Killed, after ${answered.length} answered calls.`);
}

async function resume() {
  await stage.scene('Resume', 'The run goes on from its journals. The answers still come from the script.');
  isKillDue = false;
  await stage.run('muster resume shop');
  const repeated = answered.length - new Set(answered).size;
  stage.narrate(
    `Answered calls that were sent again: ${repeated}. The invented quote was dropped, as was a false alarm.`,
  );
}

async function fix() {
  await stage.scene(
    'Fix, and prove it',
    'For one finding the script gives a regression test and a patch. Muster runs the test on the untouched code, ' +
      'where it must fail by an assertion, and then with the patch.',
  );
  await stage.run(
    "muster migrate --from shop --id fix --include src/config.js --test 'node --test {files}' --no-sandbox",
    4,
  );
  await stage.run('muster show fix a1');
}

async function migrate() {
  await stage.scene(
    'Migrate',
    "Another project gets a new logger. Rules do all of this one, so there is no model. The project's tests run " +
      'before and after, and then the run waits: nothing is written without an approval.',
  );
  await stage.run('muster migrate orders --id logger --playbook new-logger.yaml --no-model', 4);
}

async function approve() {
  await stage.scene('Approve', 'Read exactly what would happen, and let it happen.');
  await stage.run('muster show logger a1 --all');
  await stage.run('muster approve logger a1 --by demo');
  await stage.run('git -C orders log --oneline --decorate muster/new-logger');
}

async function replay() {
  await stage.scene('Replay', 'The audit once more, kill and all, from its record alone. No model is called.');
  await stage.run('muster replay shop --agents');
}

async function tour() {
  const startedMs = Date.now();
  stage.narrate('A tour of Muster, on copies of the examples in a temporary folder. It needs no key.');
  for (const scene of [audit, resume, fix, migrate, approve, replay]) await scene();
  const seconds = Math.round((Date.now() - startedMs) / 1000);
  stage.narrate(`That took ${seconds} s. Next, on your own code: npm start -- audit PATH --dry-run`);
}

// However the tour is cut short, its server is stopped and its folder removed.
const cutShort = new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  process.stdout.on('error', resolve);
}).then(() => Promise.reject(new Error('It was interrupted.')));
try {
  await Promise.race([tour(), cutShort]);
} catch (error) {
  say(`\nThe demo stopped. ${error.message}`);
  process.exitCode = 1;
} finally {
  await stage.strike();
  await model.close();
}
process.exit();
