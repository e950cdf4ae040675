// muster-agents/worker: tools, and workers of your own.

import type { UserTool } from '../tools/define.ts';

export {
  type ActionContext,
  type ActionTool,
  defineAction,
  defineReadTool,
  type ReadTool,
  refuse,
  type UserTool,
} from '../tools/define.ts';

export interface WorkerOptions {
  tools?: UserTool[];
  /** Where Muster's settings and keys are read from. `process.env` by default. */
  env?: NodeJS.ProcessEnv;
}

/** Muster's `activities` and `sinks`, to spread into the options of a Temporal worker of your own. Call `close` after it has stopped. */
export async function createActivities({ tools, env = process.env }: WorkerOptions = {}) {
  const [{ loadConfig }, { openStore }, { createModels }, { registrationOf }] = await Promise.all([
    import('../runtime/config.ts'),
    import('../store/open.ts'),
    import('../models/client.ts'),
    import('../runtime/worker.ts'),
  ]);
  const config = await loadConfig(env);
  const models = Promise.resolve(createModels(config));
  const { activities, sinks, close } = registrationOf(config, {
    store: await openStore(config.store),
    env,
    tools,
    models: () => models,
    observers: [],
  });
  // Their names and arguments are between Muster's workflows and its activities, and no part of its API.
  const opaque: { activities: object; sinks: Record<string, Record<string, { fn: (...args: never[]) => void }>> } = {
    activities,
    sinks,
  };
  return { ...opaque, close: async () => void (await close()) };
}

/** Serves audits, migrations and questions from the server at TEMPORAL_ADDRESS, as `muster worker` does, until `signal` trips. */
export async function serve(signal: AbortSignal): Promise<void> {
  const [{ loadConfig }, { serveFleet }] = await Promise.all([
    import('../runtime/config.ts'),
    import('../runtime/fleet/serve.ts'),
  ]);
  await serveFleet(await loadConfig(), signal, console.error);
}
