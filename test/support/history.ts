import { onTestFinished } from 'vitest';
import { recordLaunch, start } from '../../src/client/control/control.ts';
import { driveRun } from '../../src/client/hosting/drive.ts';
import { Session } from '../../src/client/session.ts';
import { kinds } from '../../src/kinds/index.ts';
import { prepareLaunch } from '../../src/launch/launch.ts';
import { reportOf } from '../../src/record/runs.ts';
import { sha256 } from '../../src/store/artifacts.ts';
import { playbookFile } from './audit.ts';
import { tempFolder } from './repository.ts';

/** Runs audits through the client, in this process, which spares each the start of a command. */
export async function clientOf(env = { MUSTER_HOME: tempFolder() }) {
  const session = await Session.open({ env });
  onTestFinished(() => session.close());
  const playbook = playbookFile();

  async function run(launcher, { historyEvents, ...options } = {}) {
    const manifest = await recordLaunch(session, await prepareLaunch(session, launcher, options, { historyEvents }));
    await driveRun(session, manifest, await start(session, manifest), {});
    return { session, manifest, report: await reportOf(session, manifest) };
  }
  const audit = (path, options = {}) => run(kinds.audit.launch, { path, playbook, ...options });
  return { session, run, audit };
}

/** Edits a journal entry and seals it again, so that only a replay can tell. */
export function resealed(entry, edit) {
  const body = edit(JSON.stringify(JSON.parse(entry.toString()).steps));
  return Buffer.from(`{"sha256":"${sha256(body)}","steps":${body}}`);
}
