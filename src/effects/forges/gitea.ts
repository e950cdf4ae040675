import { z } from 'zod';
import type { Api } from './api.ts';
import { Commit, type Forge, inPath, kindOfPost, type Objection, Text } from './forge.ts';
import { commonCalls, failedStatus, latestReviews, Posted, postOf, User } from './github-like.ts';

/** The most that Gitea gives by default. */
const PAGE = 'limit=50';

const Branch = z.object({ commit: z.object({ id: Commit }) });
const Statuses = z
  .object({ statuses: z.array(z.object({ context: z.string(), status: z.string(), description: Text })).nullish() })
  .transform(({ statuses }) => statuses ?? []);
const Reviews = z.array(
  z.object({
    id: z.number(),
    user: User,
    state: z.string(),
    body: Text,
    /** Whether the reviewer may write to the project, or is one whose approval the branch's protection counts. */
    official: z.boolean(),
    dismissed: z.boolean(),
  }),
);
const Comments = z.array(z.object({ body: z.string(), path: z.string(), position: z.number().optional() }));

export function gitea(api: Api, repository: string): Forge {
  const root = `/repos/${repository}`;

  async function failedChecks(head: string): Promise<Objection[]> {
    return (await api.all(`${root}/commits/${head}/status?${PAGE}`, Statuses))
      .filter(({ status }) => status === 'failure' || status === 'error')
      .map(failedStatus);
  }

  async function changeRequests(number: string): Promise<Objection[]> {
    const path = `${root}/pulls/${number}/reviews`;
    return latestReviews(await api.all(`${path}?${PAGE}`, Reviews), ['APPROVED', 'REQUEST_CHANGES'])
      .filter(([, { state, official, dismissed }]) => state === 'REQUEST_CHANGES' && official && !dismissed)
      .map(([name, { id, body }]) => ({
        id: `${id}`,
        name,
        remarks: async () => [
          { text: body ?? '' },
          ...(await api.get(`${path}/${id}/comments`, Comments)).map(({ body: text, path, position }) => ({
            text,
            path,
            line: position || undefined,
          })),
        ],
      }));
  }

  return {
    ...commonCalls(api, root, { failedChecks, changeRequests }),
    tipOf: async (branch) => (await api.get(`${root}/branches/${inPath(branch)}`, Branch)).commit.id,

    async open(draft) {
      const { title, body, branches } = draft;
      const fields = { title, body, head: branches?.head, base: branches?.base };
      return postOf(await api.write('POST', `${root}/${kindOfPost(draft)}`, fields, Posted));
    },

    // Pull requests cannot be listed by their branch or by a time, so the latest are read until they are too old.
    async find({ branches }, marker, since) {
      const list = branches ? 'pulls?sort=recentupdate' : `issues?type=issues&since=${encodeURIComponent(since)}`;
      for await (const posted of api.each(`${root}/${list}&state=all&${PAGE}`, z.array(Posted))) {
        if (posted.body?.includes(marker)) return postOf(posted);
        if (Date.parse(posted.updated_at ?? '') < Date.parse(since)) break;
      }
      return undefined;
    },
  };
}
