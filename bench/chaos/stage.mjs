import { randomUUID } from 'node:crypto';
import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stopEmbedded, useEmbedded } from '../../dist/src/runtime/temporal/embedded.js';
import { MUSTER, newFolder, startNode, WORKER } from '../lib/programs.mjs';
import { startModel } from './services.mjs';

export const RUN = 'chaos';
const CONCURRENCY = 4;
const WORKERS = 2;
/** Less than a unit takes, so that every run meets its budget. */
const TOKENS_A_UNIT = 40_000;
const FAULTY_STORE = new URL('faulty-store.mjs', import.meta.url).href;

/** One run, with its servers and processes, and a user who sees it through whatever happens to them. */
export class Stage {
  folder = newFolder('chaos');
  storeFault = join(this.folder, 'store-fault');
  home = join(this.folder, 'home');
  hasMetBudget = false;
  workers = [];
  /** When each process was lost or frozen, when the store failed, and which agents' journals were damaged. */
  losses = [];
  outages = [];
  damage = [];
  /** Faults of the run that were seen on the way. */
  complaints = [];
  closers = [];
  isOver = false;
  onEffect = async () => {};
  #programs = 0;

  /** `s3` is that server's variables, for a run on the S3 store. */
  constructor({ work, isFleet, s3, units, random, env }) {
    Object.assign(this, { work, isFleet, units, random, env: { ...env, ...s3 } });
    this.store = s3 ? `s3://muster/${randomUUID()}` : join(this.folder, 'store');
    this.serverHome = isFleet ? join(this.folder, 'cluster') : this.home;
  }

  async open() {
    this.model = await startModel(this.work, this.random);
    const settings = { home: this.serverHome, temporalBin: this.env.MUSTER_TEMPORAL_BIN };
    this.cluster = this.isFleet ? await useEmbedded(settings, () => {}, 1000) : undefined;
    Object.assign(this.env, {
      MUSTER_HOME: this.home,
      MUSTER_STORE: this.store,
      MUSTER_MODEL: 'scripted',
      OPENAI_BASE_URL: this.model.url,
      CHAOS_STORE_FAULT: this.storeFault,
      TEMPORAL_ADDRESS: await this.cluster?.address(),
    });
    for (let count = this.isFleet ? WORKERS : 0; count > 0; count--) this.addWorker();
    this.launch = await this.work.open(this);
    Object.assign(this.model, { calls: [], billed: 0, overspent: 0 });
  }

  /** Each has a home of its own, as on another machine. */
  addWorker() {
    const worker = this.#start([WORKER], join(this.folder, `worker-${this.#programs}`));
    this.workers.push(worker);
    worker.ended.then(({ code, signal, stderr }) => {
      this.log(`worker ${worker.key} ended with ${signal ?? code}\n${stderr}`);
      this.workers.splice(this.workers.indexOf(worker), 1);
      if (code && !stderr.includes('Serving')) this.log('It could not start.');
      else if (code) this.complaints.push(`A worker died by itself: ${stderr.slice(-500)}`);
      if (!this.isOver) this.addWorker();
    });
  }

  /** Does what a user would: runs a command again if it was cut short, raises the budget, and decides. */
  async followToEnd() {
    const limits = ['--unit-files', '1', '--concurrency', `${CONCURRENCY}`, '--history-events', '150'];
    const resume = ['resume', RUN];
    let resumesAfterDamage = 0;
    for (let args = [...this.launch, '--id', RUN, ...limits, ...this.#raiseBudget()]; !this.isOver; ) {
      const report = await this.#command(args);
      const asked = report?.actions.find(({ status }) => status === 'requested');
      // A signature that has counted is refused if it is sent again.
      if (!report) args = args.includes('--sign') ? resume : args;
      else if (report.status === 'waiting' && asked) args = await this.#decide(asked);
      else if (report.status === 'waiting') args = await this.work.meanwhile(this).then(() => resume);
      else if (report.status === 'paused' && /budget/.test(report.gaps[0])) {
        this.hasMetBudget = true;
        args = [...resume, ...this.#raiseBudget()];
      } else if (report.status === 'incomplete' && resumesAfterDamage++ < this.damage.length) args = resume;
      else return report;
    }
    return undefined;
  }

  muster(...args) {
    return this.#start([MUSTER, ...args], this.home);
  }

  log(line) {
    if (!this.isClosed) appendFileSync(join(this.folder, 'chaos.log'), `${new Date().toISOString()} ${line}\n`);
  }

  async close({ keep }) {
    this.isOver = true;
    await Promise.all([this.host, ...this.workers].map((program) => program?.kill()));
    await this.cluster?.leave();
    await stopEmbedded(this.serverHome);
    for (const close of [...this.closers, this.model.close]) await close();
    this.isClosed = true;
    const { losses, outages, damage } = this;
    if (keep)
      writeFileSync(
        join(this.folder, 'calls.json'),
        JSON.stringify({ losses, outages, damage, calls: this.model.calls }),
      );
    else rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  /** The model tells the processes apart by their keys. */
  #start(args, home) {
    const key = `process-${++this.#programs}`;
    const env = { ...this.env, MUSTER_HOME: home, OPENAI_API_KEY: key };
    return { ...startNode(['--import', FAULTY_STORE, ...args], env), key, home };
  }

  async #command(args) {
    this.host = this.muster(...args, '--json');
    this.log(`${this.host.key}: muster ${args.join(' ')}`);
    const { code, signal, stdout, stderr } = await this.host.ended;
    this.log(`ended with ${signal ?? code}\n${stderr}`);
    if (signal) return undefined;
    if (stdout) return JSON.parse(stdout);
    // A command may fail on a fault that is there as it starts or ends, but must say which.
    if (!/injected fault|Temporal/.test(stderr)) this.complaints.push(`A command failed: ${stderr.slice(-500)}`);
    await sleep(300);
    return undefined;
  }

  #raiseBudget() {
    this.model.budget += this.units * TOKENS_A_UNIT;
    return ['--budget-tokens', `${this.model.budget}`];
  }

  async #decide(action) {
    const { id, digest, title, signatures } = action;
    if (this.work.isUnwanted?.(action)) return ['reject', RUN, id, '--digest', digest];
    if (await this.work.hasHappened(this, action)) this.complaints.push(`"${title}" happened before it was approved.`);
    const signing = this.keys ? ['--sign', this.keys[signatures.given.length].file] : [];
    return ['approve', RUN, id, '--digest', digest, ...signing];
  }
}
