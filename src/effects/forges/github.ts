import { z } from 'zod';
import type { Api } from './api.ts';
import { unlessStatus } from './errors.ts';
import { Commit, type Forge, inPath, kindOfPost, type Objection, ownerOf, type Remark, Text } from './forge.ts';
import { commonCalls, failedStatus, latestReviews, Posted, postOf, User } from './github-like.ts';

const Line = z.number().nullish();
const Branch = z.object({ commit: z.object({ sha: Commit }) });
const Statuses = z
  .object({ statuses: z.array(z.object({ context: z.string(), state: z.string(), description: Text })) })
  .transform(({ statuses }) => statuses);
const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: Text,
  output: z.object({ title: Text, summary: Text, text: Text }),
});
const CheckRuns = z.object({ check_runs: z.array(CheckRun) }).transform(({ check_runs }) => check_runs);
const Annotations = z.array(z.object({ path: z.string(), start_line: Line, annotation_level: Text, message: Text }));
const Review = z.object({ id: z.number(), user: User, state: z.string(), body: Text, author_association: Text });
const Comments = z.array(z.object({ body: z.string(), path: z.string(), line: Line }));
const Permission = z.object({ permission: z.string() });

export function gitHub(api: Api, repository: string): Forge {
  const root = `/repos/${repository}`;

  async function failedChecks(head: string): Promise<Objection[]> {
    const statuses = await api.all(`${root}/commits/${head}/status?per_page=100`, Statuses);
    // Not every kind of token can be given the permission for check runs.
    const runs = await api.all(`${root}/commits/${head}/check-runs?per_page=100`, CheckRuns).catch(unlessStatus(403));
    return [
      ...statuses.filter(({ state }) => state === 'failure' || state === 'error').map(failedStatus),
      ...(runs ?? [])
        .filter(({ conclusion }) => conclusion === 'failure' || conclusion === 'timed_out')
        .map((run) => ({ id: run.name, name: run.name, remarks: () => outputOf(run) })),
    ];
  }

  async function outputOf({ id, output }: z.infer<typeof CheckRun>): Promise<Remark[]> {
    const annotations = await api.get(`${root}/check-runs/${id}/annotations?per_page=100`, Annotations);
    return [
      { text: [output.title, output.summary, output.text].filter(Boolean).join('\n') },
      ...annotations
        .filter(({ annotation_level: level }) => level === 'failure')
        .map(({ message, path, start_line }) => ({ text: message ?? '', path, line: start_line ?? undefined })),
    ];
  }

  async function changeRequests(number: string): Promise<Objection[]> {
    const path = `${root}/pulls/${number}/reviews`;
    const reviews = await api.all(`${path}?per_page=100`, z.array(Review));
    const requests: Objection[] = [];
    for (const [name, review] of latestReviews(reviews, ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'])) {
      if (review.state !== 'CHANGES_REQUESTED' || !(await mayWrite(name, review))) continue;
      const remarks = async () => [
        { text: review.body ?? '' },
        ...(await api.get(`${path}/${review.id}/comments?per_page=100`, Comments)).map(({ body, path, line }) => ({
          text: body,
          path,
          line: line ?? undefined,
        })),
      ];
      requests.push({ id: `${review.id}`, name, remarks });
    }
    return requests;
  }

  /** A review's own label hides private members, so it counts only where the token may not ask for permissions. */
  async function mayWrite(login: string, { author_association: label }: z.infer<typeof Review>): Promise<boolean> {
    const path = `${root}/collaborators/${encodeURIComponent(login)}/permission`;
    const { permission } = (await api.get(path, Permission).catch(unlessStatus(403, 404))) ?? {};
    return permission ? /^(admin|write)$/.test(permission) : /^(OWNER|MEMBER|COLLABORATOR)$/.test(label ?? '');
  }

  return {
    ...commonCalls(api, root, { failedChecks, changeRequests }),
    tipOf: async (branch) => (await api.get(`${root}/branches/${inPath(branch)}`, Branch)).commit.sha,

    async open(draft) {
      const { title, body, branches } = draft;
      return postOf(await api.write('POST', `${root}/${kindOfPost(draft)}`, { title, body, ...branches }, Posted));
    },

    // By listing, since GitHub's search lags behind.
    async find(draft, marker, since) {
      const { head, head_repo: fork } = draft.branches ?? {};
      const query = new URLSearchParams({ state: 'all', per_page: '100' });
      if (head) query.set('head', fork ? head : `${ownerOf(repository)}:${head}`);
      else query.set('since', since);
      for await (const posted of api.each(`${root}/${kindOfPost(draft)}?${query}`, z.array(Posted)))
        if (posted.body?.includes(marker)) return postOf(posted);
      return undefined;
    },
  };
}
