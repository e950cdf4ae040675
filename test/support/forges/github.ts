// The part of GitHub's REST API that Muster uses, written from its documents. Its address is that of GitHub Enterprise.

import { type ApiCall, type Post, type Project, type Reply, type Routes, TOKEN } from './stand-in.ts';

const urlOf = (site: string, { name }: Project, { number, branch }: Post) =>
  `${site}/${name}/${branch ? 'pull' : 'issues'}/${number}`;

function show(site: string, project: Project, post: Post) {
  const { number, title, body, state, reviews } = post;
  return {
    number,
    title,
    body,
    html_url: urlOf(site, project, post),
    state: state === 'open' ? 'open' : 'closed',
    merged_at: state === 'merged' ? '2026-01-01T00:00:00Z' : null,
    comments: 0,
    review_comments: reviews.filter(({ comment }) => comment).length,
  };
}

const labelOf = ({ source, branch }: Post) => `${source.name.split('/')[0]}:${branch}`;

function route(
  method: string,
  path: string,
  handle: (project: Project, call: ApiCall, ...groups: string[]) => Reply | undefined,
): Routes['table'][number] {
  return [
    new RegExp(`^${method} /repos/([^/]+/[^/]+)${path}$`),
    (call, name, ...groups) => {
      const project = call.projects.find((each) => each.name === name);
      return project && handle(project, call, ...groups);
    },
  ];
}

export const gitHubRoutes: Routes = {
  owner: 'acme',
  api: '/api/v3',
  env: (site) => ({ GITHUB_API_URL: `${site}/api/v3`, GITHUB_TOKEN: TOKEN, GITHUB_REPOSITORY: '' }),
  urlOf,
  table: [
    route('GET', '', ({ name, parent }) => [
      200,
      { full_name: name, archived: false, has_issues: true, ...(parent && { parent: { full_name: parent.name } }) },
    ]),
    route('GET', '/branches/(.+)', (project, _, branch) =>
      project.tipOf(branch) ? [200, { commit: { sha: project.tipOf(branch) } }] : undefined,
    ),
    route('POST', '/issues', (project, { site, body }) => [201, show(site, project, project.add('issues', body))]),
    route('POST', '/pulls', (project, { site, projects, body: { title, body, head, head_repo, base } }) => {
      const source = head.includes(':') ? projects.find(({ name }) => name === head_repo) : project;
      const branch = head.split(':').at(-1);
      const isTaken = project.pulls.some(
        (pull) => pull.state === 'open' && pull.source === source && pull.branch === branch,
      );
      if (isTaken || !source?.tipOf(branch) || !project.tipOf(base)) return [422, { message: 'Validation Failed' }];
      return [201, show(site, project, project.add('pulls', { title, body, source, branch, base }))];
    }),
    route('GET', '/(pulls|issues)', (project, { site, query }, kind) => {
      const isWanted = (post: Post) =>
        (query.get('state') === 'all' || post.state === 'open') &&
        (!query.has('head') || query.get('head') === labelOf(post));
      return [200, project[kind].filter(isWanted).map((post) => show(site, project, post))];
    }),
    route('GET', '/issues/(\\d+)', (project, { site }, number) => [
      200,
      show(site, project, project.issues[number - 1]),
    ]),
    route('GET', '/pulls/(\\d+)', (project, { site }, number) => {
      const pull = project.pulls[number - 1];
      const mergeable = pull.state === 'open' ? project.mergeOf(pull) !== undefined : null;
      return [
        200,
        { ...show(site, project, pull), head: { sha: project.headOf(pull) }, base: { ref: pull.base }, mergeable },
      ];
    }),
    route('PATCH', '/(pulls|issues)/(\\d+)', (project, { site, body }, kind, number) => [
      200,
      show(site, project, Object.assign(project[kind][number - 1], body)),
    ]),

    // Checks are runs, as those of GitHub Actions are, with the text in an annotation. One older status always passes.
    route('GET', '/commits/\\w+/status', () => [
      200,
      { statuses: [{ context: 'licence', state: 'success', description: null }] },
    ]),
    route('GET', '/commits/(\\w+)/check-runs', ({ checks }, _, commit) => {
      const latest = new Map(checks.filter((check) => check.commit === commit).map((check) => [check.name, check]));
      const output = { title: null, summary: null, text: null };
      const runs = [...latest.values()].map(({ id, name, passes }) => ({
        id,
        name,
        conclusion: passes ? 'success' : 'failure',
        output,
      }));
      return [200, { total_count: runs.length, check_runs: runs }];
    }),
    route('GET', '/check-runs/(\\d+)/annotations', ({ checks }, _, id) => [
      200,
      [
        {
          path: '.github',
          start_line: 1,
          annotation_level: 'failure',
          message: checks.find((check) => `${check.id}` === id).text,
        },
      ],
    ]),

    // The label is the same for a stranger who has contributed and for a member whose membership is private.
    route('GET', '/pulls/(\\d+)/reviews', ({ pulls }, _, number) => [
      200,
      pulls[number - 1].reviews.map(({ id, by, text }) => ({
        id,
        user: { login: by },
        body: text,
        state: 'CHANGES_REQUESTED',
        author_association: 'CONTRIBUTOR',
      })),
    ]),
    route('GET', '/pulls/(\\d+)/reviews/(\\d+)/comments', ({ pulls }, _, number, id) => {
      const { comment } = pulls[number - 1].reviews.find((review) => `${review.id}` === id);
      return [200, comment ? [{ body: comment.text, path: comment.path, line: comment.line }] : []];
    }),
    route('GET', '/collaborators/([^/]+)/permission', (_, __, user) => [
      200,
      { permission: user === 'stranger' ? 'read' : 'write' },
    ]),
  ],
};
