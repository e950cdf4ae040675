// The outside services of a disturbed run. Both keep their own record, so that no check has to take Muster's word.

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { startScriptedModel } from '../../dist/src/testing/scripted-model.js';

/** Long enough for most faults to find calls in flight. */
const CALL_MS = 120;

export function agentOf(brief) {
  return createHash('sha256').update(brief).digest('hex').slice(0, 8);
}

export async function startModel({ answer, mustSee }, random) {
  const model = { calls: [], seen: new Set(), billed: 0, budget: 0, overspent: 0, disturbances: [], surprises: [] };
  const server = await startScriptedModel(async (request) => {
    const { body, brief, turn, headers } = request;
    const seen = { agent: agentOf(brief), sender: headers.authorization.split(' ')[1], turn, at: Date.now() };
    for (const [what, isMet] of Object.entries(mustSee)) if (isMet(request)) model.seen.add(what);
    model.calls.push(seen);
    const disturbance = model.disturbances.shift();
    if (disturbance?.status) return disturbance;

    // As dear as a server may be, and billed whether or not the answer arrives.
    const inputTokens = Math.ceil(JSON.stringify(body).length / 1.5);
    const usage = { inputTokens, outputTokens: body.max_tokens ?? body.max_completion_tokens };
    seen.tokens = usage.inputTokens + usage.outputTokens;
    model.billed += seen.tokens;
    model.overspent = Math.max(model.overspent, model.billed - model.budget);
    await sleep(disturbance?.delayMs ?? random() * CALL_MS);
    if (disturbance?.cut) return disturbance;
    if (!request.signal.aborted) seen.answeredAt = Date.now();
    try {
      return { ...answer(request), usage };
    } catch (error) {
      model.surprises.push(`The model was shown what it did not expect (${error}): ${request.toolOutputs.at(-1)}`);
      return { status: 400 };
    }
  });
  return Object.assign(model, { url: server.url, close: server.close });
}

/** `onPost` runs after the issue exists and before its maker is told. */
export async function startGitHub(onPost) {
  const issues = [];
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.end(JSON.stringify(issues));
    const fields = await json(request).catch(() => undefined);
    if (!fields) return response.destroy();
    const issue = { ...fields, number: issues.length + 1, html_url: `issues/${issues.length + 1}` };
    issues.push(issue);
    await onPost(response);
    return response.end(JSON.stringify(issue));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    issues,
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}
