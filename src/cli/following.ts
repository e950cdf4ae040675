import type { PendingCommand } from '../client/control/execution.ts';
import { keepArchived } from '../client/hosting/archive.ts';
import { detach } from '../client/hosting/detach.ts';
import { driveRun } from '../client/hosting/drive.ts';
import type { Session } from '../client/session.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { DecisionPrompt, type PromptFlags } from './deciding.ts';
import { Exit } from './exit.ts';
import { live } from './live.ts';
import type { LaunchFlags, LimitFlags } from './options.ts';
import { say } from './output.ts';
import { type ReportFlags, showReport } from './reporting.ts';

/** Follows what a command has set in motion, or leaves it to a host, and prints the report. */
export async function followToEnd(
  session: Session,
  manifest: Manifest,
  pending: PendingCommand | undefined,
  flags: LaunchFlags & LimitFlags & ReportFlags & PromptFlags,
  checkOutcome = async () => {},
): Promise<number> {
  const { run, limits } = manifest;
  if (pending && flags.detach) {
    await detach(session, manifest, pending);
    say(`It goes on in the background. Follow it with \`muster watch ${run}\`.`);
    if (flags.json) await showReport(session, manifest, flags);
    else process.stdout.write(`${run}\n`);
    return Exit.complete;
  }
  const driveWithProgress = (next: PendingCommand) =>
    live((watching) => driveRun(session, manifest, next, watching), flags.budgetTokens ?? limits.budget.tokens);
  // The host of a run that has ended may have died before it could archive.
  await (pending ? driveWithProgress(pending) : keepArchived(session, manifest));
  await checkOutcome();
  const prompt = new DecisionPrompt(session, manifest, flags);
  while (!flags.json) {
    const decided = await prompt.next();
    if (!decided) break;
    await driveWithProgress(decided);
  }
  return showReport(session, manifest, flags);
}
