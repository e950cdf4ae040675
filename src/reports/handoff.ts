import type { Manifest } from '../contracts/manifest.ts';
import type { Report } from '../contracts/report.ts';
import type { Handoff } from '../contracts/trace.ts';
import type { Wording } from '../kinds/kind.ts';
import * as words from './wording.ts';

const MAX_LISTED = 20;

/** Made by code from the report, so it says nothing that the record does not. */
export function handoffOf(manifest: Manifest, report: Report, wording: Wording): Handoff {
  const { playbook } = manifest.request;
  const { run, status, target, findings, dropped, actions, artifacts } = report;
  const short = (lines: string[]) =>
    lines.length > MAX_LISTED
      ? [...lines.slice(0, MAX_LISTED), `${lines.length - MAX_LISTED} more are in the report.`]
      : lines;
  const actionLines = (...statuses: string[]) =>
    actions
      .filter((action) => statuses.includes(action.status))
      .map(
        ({ id, title, outcome, ...rest }) =>
          `${id} ${words.actionStatusOf(rest)}: ${title}${outcome ? `. ${outcome}` : ''}`,
      );
  return {
    run,
    status,
    goal: playbook.goal ?? playbook.description ?? `To carry out ${playbook.name}.`,
    doneWhen: wording.doneWhen(manifest),
    base: { path: target.path, commit: target.commit, tree: target.tree },
    done: [
      report.summary,
      words.describeCoverage(report),
      ...(report.tests?.status === 'passed' ? ['The final test passed.'] : []),
      ...(report.tests?.knownFailures ? ['The final test fails only as it did before.'] : []),
      words.describeUsage(report),
      ...actionLines('done', 'undone'),
    ],
    failed: [
      ...report.gaps,
      ...short(words.gapFiles(report).map(({ path, status, reason }) => `${path} is ${status}: ${reason}`)),
      ...actionLines('failed', 'unknown'),
    ],
    decisions: [
      ...actions.flatMap(({ id, status, decision }) =>
        decision
          ? `${id}: ${decision.decision ?? status}, by ${decision.by} at ${decision.at}${decision.note && `: ${decision.note}`}`
          : [],
      ),
      ...words.prioritiesOf(report).map(({ id, title }, index) => `The lead's priority ${index + 1}: ${id} ${title}`),
      ...short(dropped.map((finding) => `${finding.id} ${finding.title}. ${words.whyDropped(finding)}`)),
    ],
    risks: [
      // A question's findings are notes toward its answer.
      ...short(
        (report.answer ? [] : findings).map(
          ({ id, severity, status, title }) => `${id} ${severity}, ${status}: ${title}`,
        ),
      ),
      ...short(report.openQuestions.map(({ question }) => `Open: ${question}`)),
      ...words.noticesOf(report),
    ],
    artifacts,
    next: nextCommands(report, wording.nextCommands?.(report) ?? []),
  };
}

function nextCommands({ run, status, findings, priorities, actions }: Report, own: Handoff['next']): Handoff['next'] {
  const first = priorities[0] ?? findings[0]?.id;
  const isStopped = !['running', 'waiting', 'complete'].includes(status);
  const offers: [wanted: unknown, command: string, purpose: string][] = [
    ...actions.flatMap(({ id, status }): [boolean, string, string][] => [
      [status === 'requested', `show ${run} ${id}`, 'read what waits for a decision'],
      [status === 'requested', `approve ${run} ${id}`, 'let it happen; reject and revise are the other answers'],
    ]),
    [status === 'running', `watch ${run}`, 'follow it'],
    [isStopped, `resume ${run}`, 'do what is left, and nothing twice'],
    [true, `report ${run}`, 'read the whole report'],
    [first, `explain ${run} ${first}`, 'see how the first finding came about'],
    ...own.map(({ command, purpose }): [boolean, string, string] => [true, command, purpose]),
    [actions.some((action) => action.status === 'done'), `undo ${run}`, 'take its effects back'],
  ];
  return offers.flatMap(([wanted, command, purpose]) => (wanted ? { command: `muster ${command}`, purpose } : []));
}
