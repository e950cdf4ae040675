import { auditCommand } from '../../kinds/audit/command.ts';
import { campaignCommand } from '../../kinds/campaign/command.ts';
import { runCommand } from '../../kinds/custom/command.ts';
import { migrateCommand } from '../../kinds/migration/command.ts';
import { askCommand } from '../../kinds/question/command.ts';
import { approvals } from './approvals.ts';
import { calls } from './calls.ts';
import { webConsole } from './console.ts';
import { approve, reject, revise } from './decide.ts';
import { diff } from './diff.ts';
import { dismiss } from './dismiss.ts';
import { doctor } from './doctor.ts';
import { down } from './down.ts';
import { evaluation } from './eval.ts';
import { explain } from './explain.ts';
import { exportBundle } from './export.ts';
import { fork } from './fork.ts';
import { gc } from './gc.ts';
import { handoff } from './handoff.ts';
import { init } from './init.ts';
import { launchCommand } from './launch.ts';
import { lessons } from './lessons.ts';
import { list } from './list.ts';
import { mcp } from './mcp.ts';
import { replay } from './replay.ts';
import { report } from './report.ts';
import { resume } from './resume.ts';
import { schedule } from './schedule.ts';
import { show } from './show.ts';
import { status } from './status.ts';
import { cancel, pause } from './stop.ts';
import { undo } from './undo.ts';
import { watch } from './watch.ts';
import { worker } from './worker.ts';

/** As --help lists them. */
export const commandGroups = {
  'Start here:': [
    launchCommand(auditCommand),
    report,
    launchCommand(migrateCommand),
    show,
    approve,
    resume,
    webConsole,
    doctor,
  ],
  'Launch other work:': [
    launchCommand(campaignCommand),
    schedule,
    launchCommand(askCommand),
    launchCommand(runCommand),
    init,
  ],
  'Follow and stop:': [list, status, watch, pause, cancel],
  'Decide:': [approvals, reject, revise, undo, dismiss, lessons],
  'Look back and compare:': [explain, calls, handoff, replay, exportBundle, fork, diff, evaluation],
  'Serve and clean up:': [mcp, worker, gc, down],
};
