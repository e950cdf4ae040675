import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** The part of GitHub's REST API that Muster uses. `around` may delay or spoil a request: it calls `carryOut`, or not. */
export async function startGitHub(around = (_request, carryOut) => carryOut()) {
  const posts = { issues: [], pulls: [] };
  const projects = { 'acme/shop': { branches: { main: '0'.repeat(40) } } };
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, 'http://github');
    const [, name, kind, number] = /^\/repos\/([^/]+\/[^/]+)(?:\/(\w+)(?:\/(.+))?)?$/.exec(url.pathname);
    const fields = request.method === 'GET' ? {} : await json(request);
    const head = url.searchParams.get('head');
    const isAskedFor = (post) => !head || head === (post.head.includes(':') ? post.head : `acme:${post.head}`);
    const carryOut = () => {
      if (request.headers.authorization !== 'Bearer test-token') return [401, { message: 'Bad credentials' }];
      const { branches, ...project } = projects[name] ?? {};
      if (!projects[name] || (kind === 'branches' && !branches[number])) return [404, { message: 'Not Found' }];
      if (!kind) return [200, { full_name: name, ...project }];
      if (kind === 'branches') return [200, { commit: { sha: branches[number] } }];
      if (number) return [200, Object.assign(posts[kind][number - 1], fields)];
      if (request.method === 'GET') return pageOf(posts[kind].filter(isAskedFor).toReversed(), url);
      const next = posts[kind].length + 1;
      posts[kind].push({
        ...fields,
        number: next,
        state: 'open',
        comments: 0,
        html_url: `https://example.com/${kind}/${next}`,
      });
      return [201, posts[kind].at(-1)];
    };
    const [status, body, headers] = await around({ method: request.method, kind }, carryOut);
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const env = {
    GITHUB_API_URL: `http://127.0.0.1:${server.address().port}`,
    GITHUB_REPOSITORY: 'acme/shop',
    GITHUB_TOKEN: 'test-token',
  };
  return { ...posts, projects, env };
}

/** Like GitHub, it pages by a cursor and refuses high page numbers. Its links name a host that is not its own. */
function pageOf(posts, url) {
  const page = Number(url.searchParams.get('page') ?? 1);
  if (page > 10) return [422, { message: 'Use the cursor.' }];
  const start = Number(url.searchParams.get('after') ?? (page - 1) * 100);
  const link = `<http://127.0.0.1:1${url.pathname}?after=${start + 100}>; rel="next"`;
  return [200, posts.slice(start, start + 100), start + 100 < posts.length ? { link } : {}];
}
