// Where the demo plays: copies of the examples, a home of its own, and a terminal to narrate on.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { terminalStyleOf } from '../../dist/src/cli/output.js';
import { stopEmbedded } from '../../dist/src/runtime/temporal/embedded.js';
import { Screen } from '../../dist/src/terminal/screen.js';
import { root } from './project.mjs';

const READING_MS = 1500;
/** The user's own keys, store, cluster and repository must play no part. */
const OWN_SETTING = /^(OPENAI|ANTHROPIC|MUSTER|TEMPORAL|GIT)_(?!TEMPORAL_BIN$)/;

export class Stage {
  #folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-demo-')));
  #screen = new Screen(terminalStyleOf(process.stdout));
  #scenes = 0;
  #isStruck = false;
  #child;
  #env;

  constructor(modelUrl) {
    this.#env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OWN_SETTING.test(name))),
      MUSTER_HOME: join(this.#folder, 'home'),
      MUSTER_MODEL: 'scripted',
      OPENAI_BASE_URL: modelUrl,
      TEMPORAL_CONFIG_FILE: '',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_PAGER: 'cat',
    };
    this.#copy('shop/project', 'shop');
    this.#copy('logger/project', 'orders');
    this.#copy('logger/playbook.yaml', 'new-logger.yaml');
    for (const project of ['shop', 'orders']) {
      const git = (...args) => execFileSync('git', args, { cwd: join(this.#folder, project), env: this.#env });
      git('init', '--quiet', '--initial-branch=main');
      git('add', '.');
      git('-c', 'user.name=Demo', '-c', 'user.email=demo@example.com', 'commit', '--quiet', '--message=Start');
    }
  }

  async scene(title, text) {
    await this.#letRead();
    console.log(`\n${this.#screen.heading(`${++this.#scenes}. ${title}`, this.#screen.paint.cyan)}`);
    this.narrate(text);
    await this.#letRead();
  }

  narrate(text) {
    console.log(['', ...this.#screen.prose('', text, this.#screen.paint.cyan)].join('\n'));
  }

  /** Shows a command and runs it. `expected` is its exit status, or the signal that is to end it. */
  async run(line, expected = 0) {
    if (this.#isStruck) throw new Error('The demo is over.');
    console.log(`\n${this.#screen.paint.bold(`$ ${line}`)}`);
    const [name, ...args] = line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ''));
    const [program, ...first] = name === 'muster' ? [process.execPath, join(root, 'dist/src/cli/main.js')] : [name];
    // With no terminal to read from, a run that waits for a decision exits instead of asking.
    const stdio = ['ignore', 'inherit', 'inherit'];
    this.#child = spawn(program, [...first, ...args], { cwd: this.#folder, env: this.#env, stdio });
    const [status, signal] = await once(this.#child, 'exit');
    if ((signal ?? status) !== expected)
      throw new Error(`\`${line}\` ended with ${signal ?? status}, not ${expected}.`);
  }

  kill() {
    this.#child?.kill('SIGKILL');
  }

  async strike() {
    this.#isStruck = true;
    this.kill();
    await stopEmbedded(this.#env.MUSTER_HOME);
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  #copy(example, name) {
    cpSync(join(root, 'examples', example), join(this.#folder, name), { recursive: true });
  }

  async #letRead() {
    if (process.stdout.isTTY) await sleep(READING_MS);
  }
}
