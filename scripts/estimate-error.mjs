// Sets the estimate of each finished run of a store against what the run took, reused replies included.
// Usage: npm run build && node scripts/estimate-error.mjs      (it reads MUSTER_HOME and MUSTER_STORE)

import { Session } from '../dist/src/client/session.js';
import { sum } from '../dist/src/contracts/collections.js';
import { kinds } from '../dist/src/kinds/index.js';
import { estimate } from '../dist/src/launch/estimate.js';
import { Journal } from '../dist/src/store/journal.js';
import { listManifests, readState } from '../dist/src/store/runs.js';

const session = await Session.open();
const { store } = session;
const all = (await listManifests(store)).reverse();

/** Which runs an estimate may learn from. */
const HISTORIES = {
  none: () => false,
  'other folders': (other, run) => other.request.path !== run.request.path,
  'earlier runs': (other, run) => other.createdAt < run.createdAt,
};

console.log(['run', 'tokens', ...Object.keys(HISTORIES)].join('\t'));
for (const manifest of all) {
  const { status } = await readState(store, manifest);
  const actual = await tokensOf(manifest.run);
  const hasEstimate = kinds[manifest.request.playbook.kind]?.launch.estimate;
  if (!hasEstimate || actual === 0 || !['complete', 'incomplete', 'waiting'].includes(status)) continue;
  const cells = [];
  for (const isKnown of Object.values(HISTORIES)) {
    const known = all.filter((other) => isKnown(other, manifest)).map(({ run }) => run);
    const fresh = { ...manifest, request: { ...manifest.request, fresh: true } };
    const { likely, least, most } = await estimate(session.over(withRuns(known)), fresh);
    const [middle, low, high] = [likely, least, most].map(({ tokens }) => (tokens / actual).toFixed(2));
    cells.push(`${middle} (${low} to ${high})`);
  }
  console.log([manifest.run, actual, ...cells].join('\t'));
}

function withRuns(runs) {
  return Object.assign(Object.create(store), {
    list: async (folder) => (folder === 'runs' ? runs : store.list(folder)),
  });
}

async function tokensOf(run) {
  const agents = await store.list(`runs/${run}/journals`);
  const journals = await Promise.all(agents.map((agent) => Journal.open(store, run, agent)));
  const replies = journals.flatMap(({ steps }) => steps.filter(({ type }) => type === 'reply'));
  return sum(replies, ({ usage }) => usage.inputTokens + usage.outputTokens);
}
