// A migration of three repositories, with two signatures on every action, followed through a conflict until it is merged.

import { git } from '../../lib/programs.mjs';
import { configureApprovers, newKey, startForge } from '../support.mjs';
import { migration, RENEWAL } from './migration.mjs';
import { BRANCH, nameOf, saved, sources } from './shared.mjs';

const REPOSITORIES = 3;
const OPENING = /^POST .*\/pulls$/;
const WRITE = /^POST .*\/(pulls|git-receive-pack)$/;

export const campaign = {
  answer: migration.answer,
  mustSee: { 'a file in conflict': ({ brief }) => brief.includes('fromMain') },

  async open(stage) {
    const forge = await startForge('github');
    const hosted = [];
    for (let n = 0; n < REPOSITORIES; n++) {
      // No two have the same text, or one would reuse the other's calls.
      const files = sources(Math.ceil(stage.units / REPOSITORIES), () => `r${n}.oldLog`);
      hosted.push(await forge.createRepository(`r${n}`, Object.fromEntries(files)));
    }
    Object.assign(stage, { forge, hosted, keys: [newKey(), newKey()] });
    Object.assign(stage.env, forge.env, { MUSTER_FOLLOW_INTERVAL_MS: '3600000' });
    configureApprovers(
      stage.home,
      2,
      stage.keys.map(({ line }, n) => `person${n} ${line}`),
    );
    void loseAnswers(stage);
    const playbook = saved(stage, 'playbook.yaml', { ...RENEWAL, test: 'grep -q -i log {files}' });
    const repositories = hosted.map(({ url }) => url);
    return [
      'campaign',
      saved(stage, 'campaign.yaml', { kind: 'campaign', name: 'chaos', playbook, repositories }),
      '--until-merged',
      '--no-sandbox',
    ];
  },

  async hasHappened({ hosted }, { id, kind }) {
    const own = hosted[Number(/\d+/.exec(id))];
    if (kind === 'push_branch') return (await own.branches()).includes(BRANCH);
    return kind === 'open_pull_request' && (await own.pullRequests()).length > 0;
  },

  /** What people do while the run has nothing to ask. */
  async meanwhile(stage) {
    const [first] = stage.hosted;
    stage.theirs ??= await first.commit('main', {
      [nameOf(0)]: 'exports.f0 = (input) =>\n  r0.oldLog(input, fromMain);\n',
    });
    for (const each of stage.hosted) {
      const [pull] = await each.pullRequests();
      // One that conflicts is merged after its update.
      if (pull?.state === 'open') await each.merge(pull.number).catch(() => {});
    }
  },

  outcome: ({ hosted }) => Promise.all(hosted.map(async (each) => git(await each.clone(), 'grep', '-i', 'log'))),

  async effects({ forge, hosted }) {
    const states = (await Promise.all(hosted.map((each) => each.pullRequests()))).flat().map(({ state }) => state);
    const openings = forge.requests.filter((line) => OPENING.test(line)).length;
    const isRight = openings === REPOSITORIES && states.join() === Array(REPOSITORIES).fill('merged').join();
    return isRight ? [] : [`${openings} requests to open left pull requests that are: ${states}.`];
  },
};

async function loseAnswers(stage) {
  // The people's own pushes must get through.
  while (!stage.isOver) {
    const hangUp = await stage.forge.loseAnswer({ test: (line) => stage.host?.isAlive() && WRITE.test(line) }, 2);
    await stage.onEffect(hangUp);
    hangUp();
  }
}
