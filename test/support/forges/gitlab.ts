// The part of GitLab's REST API that Muster uses, written from its documents. Projects are in a nested group.

import { type ApiCall, type Post, type Project, type Reply, type Routes, TOKEN } from './stand-in.ts';

const USER_IDS = { reviewer: 7, stranger: 8 };
const KINDS = { merge_requests: 'pulls', issues: 'issues' };

const urlOf = (site: string, { name }: Project, { number, branch }: Post) =>
  `${site}/${name}/-/${branch ? 'merge_requests' : 'issues'}/${number}`;
const userOf = (username: string) => ({ id: USER_IDS[username], username });

function show(site: string, project: Project, post: Post) {
  const { number: iid, title, body: description, state, reviews } = post;
  return {
    iid,
    title,
    description,
    web_url: urlOf(site, project, post),
    state: state === 'open' ? 'opened' : state,
    user_notes_count: reviews.length,
  };
}

/** GitLab carries out the quick actions in a description. This knows one. */
function post(project: Project, kind: 'pulls' | 'issues', { title, description }, more = {}): Post {
  return project.add(kind, {
    title,
    body: description,
    state: /^\/close\b/m.test(description) ? 'closed' : 'open',
    ...more,
  });
}

/** A project is named by its id, or by its path with the slashes encoded. */
function route(
  method: string,
  path: string,
  handle: (project: Project, call: ApiCall, ...groups: string[]) => Reply | undefined,
): Routes['table'][number] {
  return [
    new RegExp(`^${method} /projects/([^/]+)${path}$`),
    (call, key, ...groups) => {
      const project = call.projects.find(({ id, name }) => key === name || key === `${id}`);
      return project && handle(project, call, ...groups);
    },
  ];
}

export const gitLabRoutes: Routes = {
  owner: 'acme/platform',
  api: '/api/v4',
  env: (site) => ({ GITLAB_HOST: site, GITLAB_TOKEN: TOKEN }),
  urlOf,
  table: [
    route('GET', '', ({ id, name, parent }) => [
      200,
      {
        id,
        path_with_namespace: name,
        archived: false,
        issues_access_level: 'enabled',
        ...(parent && { forked_from_project: { path_with_namespace: parent.name } }),
      },
    ]),
    route('GET', '/repository/branches/([^/]+)', (project, _, branch) =>
      project.tipOf(branch) ? [200, { commit: { id: project.tipOf(branch) } }] : undefined,
    ),
    route('POST', '/issues', (project, { site, body }) => [201, show(site, project, post(project, 'issues', body))]),
    route('POST', '/merge_requests', (source, { site, projects, body }) => {
      const { source_branch: branch, target_branch: base, target_project_id: id = source.id } = body;
      const target = projects.find((project) => project.id === id);
      if (!source.tipOf(branch) || !target.tipOf(base)) return [400, { message: 'The branch does not exist' }];
      if (target.pulls.some((pull) => pull.state === 'open' && pull.source === source && pull.branch === branch))
        return [409, { message: ['Another open merge request already exists for this source branch'] }];
      return [201, show(site, target, post(target, 'pulls', body, { source, branch, base }))];
    }),
    route('GET', '/(merge_requests|issues)', (project, { site, query }, kind) => {
      const posts = project[KINDS[kind]].filter(({ branch }) => (query.get('source_branch') ?? branch) === branch);
      return [200, posts.map((each) => show(site, project, each))];
    }),
    route('GET', '/issues/(\\d+)', (project, { site }, iid) => [200, show(site, project, project.issues[iid - 1])]),
    route('GET', '/merge_requests/(\\d+)', (project, { site }, iid) => {
      const pull = project.pulls[iid - 1];
      const has_conflicts = pull.state === 'open' && !project.mergeOf(pull);
      const own = {
        sha: project.headOf(pull),
        target_branch: pull.base,
        source_project_id: pull.source.id,
        has_conflicts,
        head_pipeline: null,
      };
      return [200, { ...show(site, project, pull), ...own }];
    }),
    route('PUT', '/(merge_requests|issues)/(\\d+)', (project, { site, body }, kind, iid) => {
      const changed = project[KINDS[kind]][iid - 1];
      if (body.state_event === 'close') changed.state = 'closed';
      return [200, show(site, project, changed)];
    }),

    // Checks are jobs, with the text at the end of a long log. One that is allowed to fail always does.
    route('GET', '/repository/commits/(\\w+)/statuses', ({ checks }, _, commit) => [
      200,
      [
        { id: 0, name: 'optional', status: 'failed', allow_failure: true, description: null },
        ...checks
          .filter((check) => check.commit === commit)
          .map(({ id, name, passes }) => ({
            id,
            name,
            status: passes ? 'success' : 'failed',
            allow_failure: false,
            description: null,
          })),
      ],
    ]),
    route('GET', '/jobs/(\\d+)/trace', ({ checks }, _, id) => [
      200,
      `${'\u001b[32;1mInstalling\u001b[0m\n'.repeat(2000)}${checks.find((check) => `${check.id}` === id).text}\n`,
    ]),

    route('GET', '/merge_requests/(\\d+)/reviewers', ({ pulls }, _, iid) => [
      200,
      [...new Set(pulls[iid - 1].reviews.map(({ by }) => by))].map((by) => ({
        user: userOf(by),
        state: 'requested_changes',
      })),
    ]),
    route('GET', '/merge_requests/(\\d+)/notes', ({ pulls }, _, iid) => [
      200,
      pulls[iid - 1].reviews.flatMap(({ id, by, text, comment }) =>
        [
          { body: text, system: false },
          ...(comment
            ? [
                {
                  body: comment.text,
                  system: false,
                  resolved: false,
                  position: { new_path: comment.path, new_line: comment.line },
                },
              ]
            : []),
          { body: 'requested changes', system: true },
        ].map((note, index) => ({ id: id * 10 + index, author: userOf(by), ...note })),
      ),
    ]),
    route('GET', '/members/all/(\\d+)', (_, __, id) =>
      id === `${USER_IDS.reviewer}` ? [200, { access_level: 30 }] : undefined,
    ),
  ],
};
