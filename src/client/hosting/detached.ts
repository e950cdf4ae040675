// The host that `--detach` leaves behind. Arguments: the run, and the pending command as JSON.

import { interruptSignal } from '../../runtime/interrupt.ts';
import { readManifest } from '../../store/runs.ts';
import { Session } from '../session.ts';
import { driveRun } from './drive.ts';

const [run = '', pending = ''] = process.argv.slice(2);
const session = await Session.open({ notify: console.error });
try {
  await driveRun(session, await readManifest(session.store, run), JSON.parse(pending), { signal: interruptSignal() });
} finally {
  await session.close();
}
process.exit();
