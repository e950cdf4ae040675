import { onTestFinished } from 'vitest';
import { assign } from '../../src/agents/planning/assign.ts';
import { runAgent } from '../../src/agents/run.ts';
import { runContextOf } from '../../src/agents/run-context.ts';
import { Session } from '../../src/client/session.ts';
import { planAuditors } from '../../src/kinds/audit/plan/auditors.ts';
import { kinds } from '../../src/kinds/index.ts';
import { prepareLaunch } from '../../src/launch/launch.ts';
import { createModels } from '../../src/models/client.ts';
import { planScope } from '../../src/plan/scope.ts';
import { lastStep } from '../../src/store/journal.ts';
import { startScriptedModel } from '../../src/testing/scripted-model.ts';
import { Toolbox } from '../../src/tools/toolbox.ts';
import { openSnapshot } from '../../src/workspace/snapshot/open.ts';
import { playbookFile } from './audit.ts';
import { tempFolder } from './repository.ts';

/** Plans an audit as a launch does, so that its auditors can be run with no Temporal. `config` takes the model's URL. */
export async function planAudit(files, script, config, options = {}) {
  const model = await startScriptedModel(script);
  onTestFinished(() => model.close());
  const home = tempFolder({ 'config.yaml': JSON.stringify(config(model.url)) });
  const session = await Session.open({ env: { MUSTER_HOME: home } });
  const { manifest } = await prepareLaunch(session, kinds.audit.launch, {
    path: tempFolder(files),
    playbook: playbookFile(),
    ...options,
  });
  const snapshot = await openSnapshot(session, manifest.snapshot);
  onTestFinished(() => snapshot.close());
  const toolbox = new Toolbox({ home, store: session.store, mcpServers: session.config.mcpServers });
  onTestFinished(() => toolbox.close());
  const context = { ...runContextOf(manifest, session, snapshot), toolbox };
  const scope = planScope(snapshot.files, manifest.request);
  const tasks = assign(await planAuditors({ ...context, scope, ledger: [] }), []);
  const models = createModels(session.config);

  async function run(task, { lastTry = false, ceiling = {}, isOvertaken = undefined } = {}) {
    const call = { run: manifest.run, nonce: manifest.nonce, epoch: 1, ceiling, budget: {}, lastTry };
    const outcome = await runAgent({ context, task, call, models, isOvertaken, signal: new AbortController().signal });
    const { result, bill } = (await lastStep(session.store, manifest.run, task.agent)) ?? {};
    return { task, outcome, result, bill };
  }
  return { model, session, manifest, scope, tasks, run };
}
