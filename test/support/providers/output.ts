// What the model writes for a script's reply, within the request's cap.

import { digest } from './seal.ts';
import { countTokens, tokenize } from './tokens.ts';

/** A model that thinks does so a little unless the script says otherwise, so that every test must send it back. */
const USUAL_THINKING_TOKENS = 20;

/** `finish` is stop, tool_calls, length or content_filter. A cut leaves half a text, half a call, or nothing. */
export function outputOf(reply, call, request) {
  const id = digest(call.blocks.map(({ text }) => text));
  let text = reply.text ?? '';
  let calls = (call.forbidsTools ? [] : (reply.calls ?? [])).map(({ name, arguments: given }, i) => ({
    id: `${id}${i}`,
    name,
    arguments: typeof given === 'string' ? given : JSON.stringify(given),
  }));
  if (request.jsonMode && calls.length > 0) {
    text = `{"calls":[${calls.map((each) => `{"name":"${each.name}","arguments":${each.arguments}}`).join(',')}]}`;
    calls = [];
  }

  const wanted = call.thinks === false ? 0 : (reply.thinkingTokens ?? (call.thinks ? USUAL_THINKING_TOKENS : 0));
  const thinkingTokens = Math.min(wanted, call.room);
  let left = call.room - wanted;
  const shorten = (whole) => {
    const tokens = tokenize(whole);
    const kept = tokens.slice(0, Math.max(0, left));
    left -= tokens.length;
    return kept.join('');
  };
  text = shorten(text);
  calls = calls.flatMap((each) => {
    left -= countTokens(each.name);
    return left < 0 ? [] : { ...each, arguments: shorten(each.arguments) };
  });
  const finish = left < 0 ? 'length' : (reply.finish ?? (calls.length > 0 ? 'tool_calls' : 'stop'));
  return { id, text, calls, finish, thinkingTokens, outputTokens: call.room - Math.max(0, left) };
}

/** Up to four pieces, none of which splits a character. */
export function piecesOf(text) {
  const characters = [...text];
  const size = Math.ceil(characters.length / 4);
  return [0, 1, 2, 3].map((i) => characters.slice(i * size, (i + 1) * size).join('')).filter(Boolean);
}
