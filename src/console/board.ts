import type { Viewer } from '../client/inspect/viewer.ts';
import { groupBy } from '../contracts/collections.ts';
import { hasEnded } from '../contracts/protocol/run-state.ts';
import { progressOf } from '../record/progress.ts';
import { pageOf, searchFor } from '../reports/browse.ts';
import { type Board, type BoardCard, boardColumns } from './api.ts';

const MAX_CARDS = 100;

/** A campaign's repositories, by what each waits for. Empty columns are left out. */
export async function boardOf(viewer: Viewer, text: string | undefined): Promise<Board> {
  const { runs = [], actions, pullRequests = [] } = await viewer.report();
  const waiting = groupBy(
    actions.filter(({ status }) => status === 'requested'),
    ({ id }) => id.split('/')[0] ?? '',
  );
  const opened = groupBy(pullRequests, ({ repository = '' }) => repository);
  const matches = searchFor(text);
  const cards: BoardCard[] = [];
  for (const row of runs.filter(({ repository, source }) => matches(`${repository} ${source}`))) {
    const { run, repository, status } = row;
    cards.push({
      ...row,
      actions: waiting.get(repository)?.map(({ id, title }) => ({ id: id.slice(repository.length + 1), title })) ?? [],
      pullRequests: opened.get(repository) ?? [],
      progress: run && status === 'running' ? await progressOf(viewer.session.store, { run }) : undefined,
    });
  }
  const columns = groupBy(cards, columnOf);
  return boardColumns.flatMap((title) => {
    const own = columns.get(title);
    return own ? { title, cards: pageOf(own, { limit: MAX_CARDS }) } : [];
  });
}

function columnOf({ status, actions, pullRequests }: BoardCard): Board[number]['title'] {
  const open = pullRequests.filter(({ state }) => state === 'open');
  if (actions.length > 0 || open.some(({ needs }) => needs)) return 'Needs you';
  if (status === 'running') return 'At work';
  if (status !== 'pending' && status !== 'complete' && hasEnded(status)) return 'Fell short';
  if (open.length > 0) return 'In review';
  return status === 'complete' ? 'Done' : 'Waiting its turn';
}
