import { counted, sum } from '../contracts/collections.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { lastNameIn } from '../contracts/paths.ts';
import { type RunState, usedBy } from '../contracts/protocol/run-state.ts';
import type { Report } from '../contracts/report.ts';
import { describeNeeds, describeTimedWait } from '../record/waits.ts';
import { printable } from './text.ts';
import { groupBySeverity } from './wording.ts';

export const NO_WORKER =
  'Nothing fires now. A schedule needs `muster worker` to be running on this machine, with your model keys and git credentials.';

const MAX_LINE_CHARS = 500;
const MAX_ACTIONS_NAMED = 10;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '@': '@\u200b' };

/** What a webhook is sent. Chat services show `text`; programs read `muster`. It holds no code and no finding's text. */
export function announcementOf({ run, request, schedule }: Manifest, state: RunState, outcome?: string) {
  const { status } = state;
  const { findings, tokens } = state.totals ?? { findings: state.findings, ...usedBy(state) };
  const { kind, name } = request.playbook;
  const target = lastNameIn(request.path);
  const actions = state.actions.flatMap(({ id, title, status }) => (status === 'requested' ? { id, title } : []));
  const waiting =
    status === 'waiting' || status === 'paused' ? sum(state.members ?? [], (member) => member.waiting ?? 0) : 0;
  const undone = state.actions.filter((action) => action.status === 'undone');
  const { open, needPerson = 0 } = state.following ?? {};
  const following = status === 'waiting' && open ? { open, needPerson } : undefined;
  const lines = [
    `Muster: the ${kind} ${name} of ${target} (${run}) ${describeStatus(state)}.`,
    ...(status === 'paused' && state.pause ? [state.pause.message] : []),
    ...actions.slice(0, MAX_ACTIONS_NAMED).map(({ id, title }) => `${title}: muster show ${run} ${id}`),
    ...(waiting > 0 ? [`${counted(waiting, 'action')} to decide: muster approvals ${run}`] : []),
    ...describeNeeds(run, following?.needPerson),
    ...undone.slice(0, MAX_ACTIONS_NAMED).map(({ title }) => `Undone: ${title}`),
    ...(outcome && undone.length === 0 ? [outcome] : []),
    ...(outcome !== undefined ? [`muster report ${run}`] : []),
  ];
  return {
    text: lines.filter(Boolean).map(inert).join('\n'),
    mrkdwn: false,
    unfurl_links: false,
    muster: { run, kind, playbook: name, status, findings, tokens, actions, schedule, following },
  };
}

/** For a night that got no run. */
export function announcementOfNight(schedule: string, failure: string) {
  const text = [`Muster: the schedule ${schedule} has failed.`, failure].map(inert).join('\n');
  return { text, mrkdwn: false, unfurl_links: false, muster: { schedule, status: 'failed' } };
}

/** What has changed since the baseline. */
export function newsOf({ findings, comparison }: Report) {
  return {
    added: findings.filter(({ fate }) => fate !== 'persisting'),
    fixed: comparison?.findings.filter(({ fate }) => fate === 'fixed') ?? [],
  };
}

/** The same in counts. Empty if nothing has. */
export function describeNews(report: Report): string {
  const { gaps } = report;
  const { added, fixed } = newsOf(report);
  const severities = groupBySeverity(added).map(([severity, group]) => `${group.length} ${severity}`);
  return [
    added.length > 0 && `${counted(added.length, 'new finding')}: ${severities.join(', ')}.`,
    fixed.length > 0 && `${fixed.length} fixed.`,
    gaps.length > 0 && `${counted(gaps.length, 'gap')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function describeStatus(state: RunState): string {
  const { status } = state;
  if (status === 'waiting') return describeTimedWait(state) ?? 'waits for a decision';
  return status === 'failed' ? 'has failed' : `is ${status}`;
}

/** Outside text must not become a link or a mention. */
function inert(line: string): string {
  return printable(line.slice(0, MAX_LINE_CHARS)).replace(/[&<>@]/g, (character) => ENTITIES[character] ?? character);
}
