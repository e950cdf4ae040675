import { countBy } from '../contracts/collections.ts';
import { actionActivities } from './actions.ts';
import { adapt } from './adapter.ts';
import { agentActivities } from './agent.ts';
import type { Activity } from './define.ts';
import { createNotices } from './notices.ts';
import { type Dependencies, OpenRuns } from './open-runs.ts';
import type { Publisher } from './publisher.ts';
import { stateActivities } from './state.ts';

/** Those that every kind's workflow has. */
export type EngineActivities = ReturnType<typeof engineActivities>;

function engineActivities(dependencies: Dependencies, publisher: Publisher) {
  return {
    ...stateActivities(dependencies, publisher),
    ...agentActivities(dependencies),
    ...actionActivities(dependencies),
  };
}

/** What a worker registers. */
export function createActivities(dependencies: Dependencies, publisher: Publisher) {
  const runs = new OpenRuns(dependencies);
  const groups = [
    engineActivities(dependencies, publisher),
    ...Object.values(dependencies.kinds).map((kind) => kind.activities),
  ];
  const named = groups.flatMap((group) => Object.entries<Activity>(group));
  const repeated = countBy(named, ([name]) => name).find(([, times]) => times > 1);
  if (repeated) throw new Error(`Two activities are named ${repeated[0]}. Give each its own name.`);
  return {
    activities: Object.fromEntries(named.map(([name, work]) => [name, adapt(runs, work)])),
    notices: createNotices(runs),
    close: () => runs.close(),
  };
}
