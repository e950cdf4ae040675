// A workflow that calls `run.subagent` in a loop: whatever grows with the calls before shows in its last quarter.

import { join } from 'node:path';
import { stopEmbedded } from '../../dist/src/runtime/temporal/embedded.js';
import { call, MUSTER, startNode } from '../lib/programs.mjs';
import { succeeded, withEngine, withRepository } from '../lib/trial.mjs';

const CALLS = 2000;
const WORKFLOW = `import { defineWorkflow } from 'muster-agents/workflow';
export default defineWorkflow(async (run) => {
  for (let n = 0; n < ${CALLS}; n++) await run.subagent({ task: 'Say ' + n });
});`;

function startWorkflow({ folder, repository, env }) {
  const args = [MUSTER, 'run', join(repository, 'flow.ts'), repository, '--budget-tokens', '10000m'];
  const program = startNode(args, { ...env, MUSTER_HOME: folder, MUSTER_MODEL: 'scripted' });
  return { program, close: () => stopEmbedded(folder) };
}

export async function loop({ env }) {
  const times = [];
  const script = () => call('submit_result', { summary: 'Said.' });
  const job = { env, script, onCall: () => times.push(performance.now()) };
  await withRepository([['flow.ts', WORKFLOW]], (repository) =>
    withEngine(startWorkflow, { ...job, repository }, ({ program }) => succeeded(program)),
  );
  const size = CALLS / 4;
  const quarters = [0, 1, 2, 3].map((n) => (times[(n + 1) * size - 1] - times[n * size]) / (size - 1));
  const ratio = quarters[3] / quarters[0];
  return [
    {
      measure: `a call among ${CALLS.toLocaleString('en-US')} in a loop, by quarter`,
      engine: 'Muster',
      result: `${quarters.map(Math.round).join(', ')} ms: ${ratio.toFixed(2)} times`,
      target: 'the last within 1.3 times the first',
      isMet: ratio <= 1.3,
    },
  ];
}
