// A run's pull requests and their updates, from its record alone.
import type { Action } from '../../../contracts/protocol/actions.ts';
import type { PullRequest } from '../../../contracts/report.ts';
import type { RunRecord } from '../../../record/record.ts';
import { shortHash } from '../../../store/artifacts.ts';
import { notesOf } from '../types.ts';
import type { Sighting, Update } from './types.ts';

export interface Opened {
  action: Action;
  url: string;
  number: string;
  branch: string;
  /** The commit that the run first pushed. */
  pushed: string;
}

export function openedBy({ actions }: Pick<RunRecord, 'actions'>): Opened[] {
  return actions.flatMap((action, index) => {
    if (action.kind !== 'open_pull_request' || !action.receipt) return [];
    const pushes = actions
      .slice(0, index)
      .flatMap(({ kind, receipt }) => (kind === 'push_branch' && receipt ? [receipt.data] : []));
    const { branch = '', head: pushed = '' } =
      pushes.find((data) => shortHash(data) === action.subject) ?? pushes.at(-1) ?? {};
    const { url = '', number = '' } = action.receipt.data;
    return { action, url, number, branch, pushed };
  });
}

/** Oldest first. */
export function updatesOf(record: RunRecord, url: string): Update[] {
  return notesOf(record, 'update').filter((update) => update.url === url);
}

export function subjectOf({ url, id }: Update): string {
  return `${url} ${id}`;
}

export function actionOf({ actions }: RunRecord, update: Update): Action | undefined {
  return actions.find(({ kind, subject }) => kind === 'push_update' && subject === subjectOf(update));
}

/** The commits that updates have added. */
export function commitsPushed(record: RunRecord, url: string): string[] {
  return updatesOf(record, url).flatMap((update) => actionOf(record, update)?.receipt?.data.head ?? []);
}

/** For the report. Undefined if the run has opened none. */
export function pullRequestsOf(record: RunRecord): PullRequest[] | undefined {
  const { byUrl = {} } = notesOf(record, 'pull requests').at(-1) ?? {};
  const pullRequests = openedBy(record).map(({ action, url, branch }): PullRequest => {
    const seen: Sighting | undefined = action.status === 'undone' ? { state: 'closed' } : byUrl[url];
    const { state = 'open', needs, problem } = seen ?? {};
    const updates = record.manifest.request.untilMerged && commitsPushed(record, url).length;
    return { url, branch, state, needs, problem, updates };
  });
  return pullRequests.length > 0 ? pullRequests : undefined;
}
