import { z } from 'zod';
import type { Api } from './api.ts';
import { unlessStatus } from './errors.ts';
import { branchOf, Commit, type Forge, kindOfPost, type Objection, type Post, type Remark, Text } from './forge.ts';

const PATHS = { pulls: 'merge_requests', issues: 'issues' };
/** The least access level that may push. */
const DEVELOPER = 30;
/** A job's log ends with its failure. */
const LOG_TAIL_CHARS = 6000;

const Described = z.object({
  id: z.number(),
  path_with_namespace: z.string(),
  archived: z.boolean().optional(),
  issues_access_level: Text,
  forked_from_project: z.object({ path_with_namespace: z.string() }).nullish(),
});
const Branch = z.object({ commit: z.object({ id: Commit }) });
const Posted = z.object({
  iid: z.number(),
  web_url: z.string(),
  description: Text,
  state: z.string(),
  user_notes_count: z.number().optional(),
});
const MergeRequest = Posted.extend({
  sha: Text,
  target_branch: z.string(),
  source_project_id: z.number().nullish(),
  has_conflicts: z.boolean().optional(),
  head_pipeline: z.object({ sha: Commit, ref: Text, project_id: z.number().optional() }).nullish(),
});
const Status = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  description: Text,
  allow_failure: z.boolean().optional(),
});
const User = z.object({ id: z.number(), username: z.string() });
const Reviewers = z.array(z.object({ user: User, state: z.string() }));
const Notes = z.array(
  z.object({
    id: z.number(),
    author: User,
    body: z.string(),
    system: z.boolean(),
    resolved: z.boolean().nullish(),
    position: z.object({ new_path: Text, new_line: z.number().nullish() }).nullish(),
  }),
);
const Member = z.object({ access_level: z.number() });

export function gitLab(api: Api, repository: string): Forge {
  const root = rootOf(repository);

  /** A pipeline of the merged result runs on a commit of its own, and a fork's may run in the fork. */
  async function failedChecks(request: z.infer<typeof MergeRequest>): Promise<Objection[]> {
    const { head_pipeline: pipeline, source_project_id: source } = request;
    const project = rootOf(pipeline?.project_id ?? source ?? repository);
    const commit =
      pipeline?.ref === `refs/merge-requests/${request.iid}/merge` ? pipeline.sha : Commit.parse(request.sha);
    const statuses = await api.all(`${project}/repository/commits/${commit}/statuses?per_page=100`, z.array(Status));
    const latest = new Map(statuses.toSorted((a, b) => a.id - b.id).map((status) => [status.name, status]));
    return [...latest.values()]
      .filter(({ status, allow_failure }) => status === 'failed' && !allow_failure)
      .map(({ id, name, description }) => ({
        id: name,
        name,
        async remarks() {
          // A status from outside GitLab is no job, and has no log.
          const log = await api.text(`${project}/jobs/${id}/trace`).catch(() => '');
          return [{ text: description ?? '' }, { text: wholeLinesAtEnd(log) }];
        },
      }));
  }

  /** A review is no object here: it is a reviewer's state, and those of their comments that are not resolved. */
  async function changeRequests(number: string): Promise<Objection[]> {
    const path = `${root}/merge_requests/${number}`;
    const reviewers = (await api.get(`${path}/reviewers`, Reviewers)).filter(
      ({ state }) => state === 'requested_changes',
    );
    const notes = reviewers.length > 0 ? await api.all(`${path}/notes?sort=asc&per_page=100`, Notes) : [];
    const requests: Objection[] = [];
    for (const { user } of reviewers) {
      const member = await api.get(`${root}/members/all/${user.id}`, Member).catch(unlessStatus(404));
      if ((member?.access_level ?? 0) < DEVELOPER) continue;
      const own = notes.filter(({ author }) => author.id === user.id);
      const asked = own.findLast(({ system, body }) => system && body.startsWith('requested changes')) ?? own.at(-1);
      const remarks = own
        .filter(({ system, resolved }) => !system && !resolved)
        .reverse()
        .map(
          ({ body, position }): Remark => ({
            text: body,
            path: position?.new_path ?? undefined,
            line: position?.new_line ?? undefined,
          }),
        );
      requests.push({ id: `${user.id}-${asked?.id}`, name: user.username, remarks: async () => remarks });
    }
    return requests;
  }

  return {
    async describe() {
      const described = await api.get(root, Described);
      return {
        name: described.path_with_namespace,
        isArchived: described.archived ?? false,
        hasIssues: described.issues_access_level !== 'disabled',
        parent: described.forked_from_project?.path_with_namespace,
      };
    },

    async tipOf(branch) {
      return (await api.get(`${root}/repository/branches/${encodeURIComponent(branch)}`, Branch)).commit.id;
    },

    async open({ title, body: description, branches }) {
      if (!branches) return postOf(await api.write('POST', `${root}/issues`, { title, description }, Posted));
      const { head_repo: fork, base } = branches;
      // A fork's is made in the fork, and is then its parent's.
      const target = fork && { target_project_id: (await api.get(root, Described)).id };
      const fields = { title, description, source_branch: branchOf(branches), target_branch: base, ...target };
      return postOf(await api.write('POST', `${rootOf(fork ?? repository)}/merge_requests`, fields, Posted));
    },

    async find(draft, marker, since) {
      const query = new URLSearchParams({ scope: 'all', per_page: '100' });
      if (draft.branches) query.set('source_branch', branchOf(draft.branches));
      else query.set('created_after', since);
      for await (const posted of api.each(`${root}/${PATHS[kindOfPost(draft)]}?${query}`, z.array(Posted)))
        if (posted.description?.includes(marker)) return postOf(posted);
      return undefined;
    },

    get: async (kind, number) => postOf(await api.get(`${root}/${PATHS[kind]}/${number}`, Posted)),

    async read(number) {
      const request = await api.get(`${root}/merge_requests/${number}`, MergeRequest);
      return {
        ...postOf(request),
        head: request.sha ?? '',
        base: request.target_branch,
        mayConflict: request.has_conflicts ?? false,
        failedChecks: () => failedChecks(request),
        changeRequests: () => changeRequests(number),
      };
    },

    async close(kind, number) {
      await api.write('PUT', `${root}/${PATHS[kind]}/${number}`, { state_event: 'close' }, Posted);
    },
  };
}

/** GitLab carries out a line such as `/merge` in a description, with the rights of whoever posts it. */
export function withoutQuickActions(body: string): string {
  return body.replace(/^(?=\/\w+(?:\s|$))/gm, '\\');
}

function rootOf(project: string | number): string {
  return `/projects/${encodeURIComponent(project)}`;
}

function postOf({ iid, web_url: url, description, state, user_notes_count }: z.infer<typeof Posted>): Post {
  return {
    number: iid,
    url,
    body: description ?? '',
    state: state === 'merged' || state === 'closed' ? state : 'open',
    hasComments: Boolean(user_notes_count),
  };
}

/** Half a line could be half a secret, which masking would not know. */
function wholeLinesAtEnd(log: string): string {
  return log.length > LOG_TAIL_CHARS ? log.slice(-LOG_TAIL_CHARS).replace(/^[^\n]*\n?/, '') : log;
}
