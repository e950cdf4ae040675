import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stopEmbedded, useEmbedded } from '../../dist/src/runtime/temporal/embedded.js';
import { git, MUSTER, makeRepository, newFolder, startNode, WORKER } from '../lib/programs.mjs';
import { startGitHub, startModel } from './services.mjs';
import { BRANCH, UNWANTED } from './work.mjs';

export const RUN = 'chaos';
export const CONCURRENCY = 4;
const WORKERS = 2;
/** Less than a unit takes, so that every run meets its budget. */
const TOKENS_A_UNIT = 40_000;
const FAULTY_STORE = new URL('faulty-store.mjs', import.meta.url).href;

/** One run, with its servers and processes, and a user who sees it through whatever happens to them. */
export class Stage {
  folder = newFolder('chaos');
  store = join(this.folder, 'store');
  storeFault = join(this.folder, 'store-fault');
  hasMetBudget = false;
  home = join(this.folder, 'home');
  workers = [];
  /** When a process was lost or out of reach, and so may have lost the calls that it had in flight. */
  losses = [];
  approvals = [];
  /** Faults of the run that were seen on the way. */
  complaints = [];
  isOver = false;
  onEffect = async () => {};
  #homes = 0;

  constructor({ work, isFleet, units, random, env }) {
    Object.assign(this, { work, isFleet, units, random, env });
    this.serverHome = isFleet ? join(this.folder, 'cluster') : this.home;
  }

  async open() {
    const { folder, work } = this;
    this.repository = makeRepository(join(folder, 'repository'), work.files(this.units));
    writeFileSync(join(folder, 'playbook.yaml'), JSON.stringify(work.playbook));
    this.model = await startModel(work.answer, this.random);
    this.gitHub = await startGitHub((response) => this.onEffect(response));
    const settings = { home: this.serverHome, temporalBin: this.env.MUSTER_TEMPORAL_BIN };
    this.cluster = this.isFleet ? await useEmbedded(settings, () => {}, 1000) : undefined;
    this.env = {
      ...this.env,
      MUSTER_HOME: this.home,
      MUSTER_STORE: this.store,
      MUSTER_MODEL: 'scripted',
      OPENAI_BASE_URL: this.model.url,
      GITHUB_API_URL: this.gitHub.url,
      GITHUB_REPOSITORY: 'chaos/chaos',
      GITHUB_TOKEN: 'none',
      CHAOS_STORE_FAULT: this.storeFault,
      TEMPORAL_ADDRESS: await this.cluster?.address(),
    };
    for (let count = this.isFleet ? WORKERS : 0; count > 0; count--) this.addWorker();
  }

  /** Each has a home of its own, as on another machine. */
  addWorker() {
    const env = { ...this.env, MUSTER_HOME: join(this.folder, `worker-${++this.#homes}`) };
    const worker = startNode(['--import', FAULTY_STORE, WORKER], env);
    this.workers.push(worker);
    worker.ended.then(({ code, signal, stderr }) => {
      this.log(`worker ended with ${signal ?? code}\n${stderr}`);
      this.workers.splice(this.workers.indexOf(worker), 1);
      if (code && !stderr.includes('Serving')) this.log('It could not start.');
      else if (code) this.complaints.push(`A worker died by itself: ${stderr.slice(-500)}`);
      if (!this.isOver) this.addWorker();
    });
  }

  /** Does what a user would: runs a command again if it was cut short, raises the budget, and decides. */
  async followToEnd() {
    const [name, ...flags] = this.work.command;
    const launch = [name, this.repository, ...flags, '--playbook', join(this.folder, 'playbook.yaml'), '--id', RUN];
    const limits = ['--unit-files', '1', '--concurrency', `${CONCURRENCY}`, '--history-events', '150'];
    for (let args = [...launch, ...limits, ...this.#raiseBudget()]; !this.isOver; ) {
      const report = await this.#command(args);
      if (report?.status === 'waiting') args = this.#decide(report);
      else if (report?.status === 'paused' && /budget/.test(report.gaps[0])) {
        this.hasMetBudget = true;
        args = ['resume', RUN, ...this.#raiseBudget()];
      } else if (report) return report;
    }
    return undefined;
  }

  muster(...args) {
    return startNode(['--import', FAULTY_STORE, MUSTER, ...args], this.env);
  }

  log(line) {
    if (!this.isClosed) appendFileSync(join(this.folder, 'chaos.log'), `${new Date().toISOString()} ${line}\n`);
  }

  async close({ keep }) {
    this.isOver = true;
    await Promise.all([this.host, ...this.workers].map((program) => program?.kill()));
    await this.cluster?.leave();
    await stopEmbedded(this.serverHome);
    this.gitHub.close();
    await this.model.close();
    this.isClosed = true;
    if (keep) writeFileSync(join(this.folder, 'calls.json'), JSON.stringify([this.losses, this.model.calls]));
    else rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  async #command(args) {
    this.log(`muster ${args.join(' ')}`);
    this.host = this.muster(...args, '--json');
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

  #decide({ actions }) {
    const { id, digest, title, kind } = actions.find(({ status }) => status === 'requested');
    if (title.includes(UNWANTED)) return ['reject', RUN, id, '--digest', digest];
    if (kind === 'create_branch' && git(this.repository, 'branch', '--list', BRANCH)) {
      this.complaints.push('The branch was there before it was approved.');
    }
    this.approvals.push({ title, at: Date.now() });
    return ['approve', RUN, id, '--digest', digest];
  }
}
