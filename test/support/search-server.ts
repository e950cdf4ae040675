import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * An embedding model for which cars and automobiles are one thing, and a reranker that likes prices. `intercept` sees
 * each request first, and may answer it with `{ status, body }`.
 */
export async function startSearchServer(intercept = (_request) => undefined) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const route = incoming.url.split('/').at(-1);
    if (incoming.method === 'GET') return void response.writeHead(404).end();
    const sent = await json(incoming);
    const request = { route, ...sent, texts: sent.input ?? sent.documents };
    requests.push(request);
    const { status = 200, body } = (await intercept(request)) ?? { body: answerTo(request) };
    response.writeHead(status, { 'content-type': 'application/json', 'retry-after': '0' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { baseUrl: `http://127.0.0.1:${server.address().port}/v1`, requests };
}

function answerTo({ route, texts }) {
  if (route === 'embeddings') {
    const data = texts.map((text, index) => ({ index, embedding: /car|automobile/i.test(text) ? [1, 0] : [0, 1] }));
    return { data, usage: { prompt_tokens: texts.length } };
  }
  const results = texts.map((text, index) => ({ index, relevance_score: /\d euros/.test(text) ? 3 : -4 }));
  return { results: results.sort((a, b) => b.relevance_score - a.relevance_score) };
}
