// A proxy in front of a forge, through which a test sees requests, refuses them, and loses their answers.

import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';

export async function startFront(port = 0) {
  /** Each as its method, a space, and its path. */
  const requests: string[] = [];
  let target = '';
  let refusal: { pattern: RegExp; seconds: number } | undefined;
  let loss: { pattern: RegExp; left: number; onLost(hangUp: () => void): void } | undefined;

  const server = createServer((request, response) => {
    const { method, url: path, headers } = request;
    const line = `${method} ${path.split('?')[0]}`;
    requests.push(line);
    if (refusal?.pattern.test(line)) return void response.writeHead(429, { 'retry-after': refusal.seconds }).end('{}');
    const onward = forward(target, { method, path, headers, agent: false }, (answer) => {
      if (answer.statusCode < 300 && loss?.pattern.test(line) && --loss.left === 0) {
        const { onLost } = loss;
        answer.resume().on('end', () => onLost(() => response.destroy()));
      } else answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    request.on('error', () => onward.destroy()).pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    leadTo(address: string) {
      target = address;
    },
    /** Until the function that it returns is called. */
    rateLimit(pattern: RegExp, seconds: number) {
      refusal = { pattern, seconds };
      return () => {
        refusal = undefined;
      };
    },
    /** Resolves once the forge has carried out the `count`th such request. Its client waits until it is hung up on. */
    loseAnswer(pattern: RegExp, count = 1) {
      return new Promise<() => void>((onLost) => {
        loss = { pattern, left: count, onLost };
      });
    },
    stop: () => server.close().closeAllConnections(),
  };
}
