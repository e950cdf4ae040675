import { writeFile } from 'node:fs/promises';
import type { Session } from '../client/session.ts';
import { counted } from '../contracts/collections.ts';
import type { Severity } from '../contracts/findings.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Report } from '../contracts/report.ts';
import { kindOf } from '../kinds/kind.ts';
import { currentState, reportOf } from '../record/runs.ts';
import { filterReport, type ReportFilter } from '../reports/filter.ts';
import { type Format, formats } from '../reports/formats.ts';
import { waitOf } from '../reports/wording.ts';
import { renderTerminal } from '../terminal/report.ts';
import { Exit, exitOfReport } from './exit.ts';
import type { OutputFlags } from './options.ts';
import { print, say, terminalStyleOf, withWaitNotice } from './output.ts';

export interface ReportFlags extends OutputFlags {
  filter?: ReportFilter;
  format?: Format;
  sarif?: string;
  failOn?: Severity;
  /** Every finding, however many. */
  all?: boolean;
}

const FINDINGS_SHOWN = 25;

/** Prints the run's report, and returns the exit status that it calls for. */
export async function showReport(session: Session, manifest: Manifest, flags: ReportFlags): Promise<number> {
  const [whole, { pause, spent, badInput }] = await Promise.all([
    withWaitNotice('Compiling the report', reportOf(session, manifest)),
    currentState(session, manifest),
  ]);
  const report = filterReport(whole, flags.filter ?? {});
  const { wording } = kindOf(session, manifest);
  const format = flags.json ? 'json' : flags.format;
  if (flags.sarif) await writeFile(flags.sarif, formats.sarif(report, wording));

  // A run that never got an answer has nothing to report but what is wrong with its settings.
  const isMisconfigured = report.status === 'paused' && pause?.cause === 'configuration' && spent.tokens === 0;
  const error = isMisconfigured ? pause.message : badInput;
  if (error) say(`error: ${error}`);
  else if (format && report.status === 'paused' && pause) say(pause.message);

  if (format) print(formats[format](report, wording));
  else if (!error || flags.all) {
    const limit = flags.all ? Infinity : FINDINGS_SHOWN;
    print(renderTerminal(report, wording, { ...terminalStyleOf(process.stdout), limit }));
  }
  if (report.status === 'waiting') say(howToGoOn(report));
  return error ? Exit.badUsage : exitOfReport(report, flags.failOn ?? manifest.failOn);
}

function howToGoOn(report: Report): string {
  const waitsFor = waitOf(report);
  if (!waitsFor) return howToDecide(report);
  const [what, how, now] =
    waitsFor === 'merge'
      ? ['follows its pull requests until each is merged or closed', 'keeps following them', 'looks at them once, now']
      : ['goes on once the rate limit has lifted', 'goes on then', 'tries now'];
  const needing = report.pullRequests?.filter(({ needs }) => needs).length ?? 0;
  const yours =
    needing > 0 ? `${counted(needing, 'of them needs', 'of them need')} a person.` : 'There is nothing to decide.';
  return [
    '',
    `The run ${what}. ${yours}`,
    `\`muster worker\` ${how}, for as long as it runs. \`muster resume ${report.run}\` ${now}.`,
  ].join('\n');
}

function howToDecide({ run, mode, actions, runs }: Report): string {
  const waiting = actions.filter(({ status }) => status === 'requested');
  if (runs && waiting.length > 1)
    return `\n${waiting.length} actions wait for your decision, for as long as it takes. To read them, and decide all at once:\n  muster approvals ${run}`;
  const lines = waiting
    .map((action) => ({ ...action, sign: action.signatures ? ' --sign KEYFILE' : '' }))
    .flatMap(({ id, kind, digest, title, sign }) => [
      `${id}: ${title}`,
      `  muster show ${run} ${id}`,
      `  muster approve ${run} ${id} --digest ${digest.slice(0, 12)}${sign}`,
      `  muster reject ${run} ${id}${sign}`,
      ...(mode === 'model' ? [`  muster revise ${run} ${id}${sign} --note TEXT`] : []),
      ...(kind === 'create_branch'
        ? [`  muster revise ${run} ${id}${sign} --only GLOB, --except GLOB or --rebase`]
        : []),
    ]);
  return ['', 'The run waits for your decision, for as long as it takes.', ...lines].join('\n');
}
