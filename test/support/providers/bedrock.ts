// Amazon Bedrock as a host of Messages. Paths and body are from @anthropic-ai/bedrock-sdk; errors are assumed.

import { crc32 } from 'node:zlib';
import { NEWEST_VERSION } from './anthropic.ts';
import { bearerOf, checkKey, checkRoute, jsonOf, rowOf } from './http.ts';
import { bedrockLimit } from './limits.ts';
import { claudeRules } from './models.ts';
import { invalidIf, Refusal } from './refusal.ts';
import { checkSignature } from './sigv4.ts';

const ERRORS = {
  invalid: [400, 'ValidationException'],
  overflow: [400, 'ValidationException'],
  credit: [403, 'AccessDeniedException', 'Model access is denied due to INVALID_PAYMENT_INSTRUMENT.'],
  auth: [403, 'UnrecognizedClientException', 'The security token included in the request is invalid.'],
  not_found: [404, 'ResourceNotFoundException'],
  rate_limit: [429, 'ThrottlingException', 'Too many tokens, please wait before trying again.'],
  too_large: [429, 'ThrottlingException'],
  server_error: [500, 'InternalServerException', 'The system encountered an unexpected error during processing.'],
  overloaded: [503, 'ServiceUnavailableException', 'Bedrock is unable to process your request.'],
};

function bigEndian(value, length) {
  const bytes = Buffer.alloc(length);
  bytes.writeUIntBE(value, 0, length);
  return bytes;
}

/** One message of Amazon's event stream: two lengths and their checksum, headers, payload, and a checksum of it all. */
function eventMessage(headers, payload) {
  const STRING = 7;
  const head = Buffer.concat(
    Object.entries({ ...headers, ':content-type': 'application/json' }).flatMap(([name, value]) => [
      bigEndian(name.length, 1),
      Buffer.from(name),
      bigEndian(STRING, 1),
      bigEndian(value.length, 2),
      Buffer.from(value),
    ]),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const withChecksum = (...parts) => Buffer.concat([...parts, bigEndian(crc32(Buffer.concat(parts)), 4)]);
  return withChecksum(
    withChecksum(bigEndian(16 + head.length + body.length, 4), bigEndian(head.length, 4)),
    head,
    body,
  );
}

function error(refusal) {
  const [status, usualName, usualMessage] = rowOf(ERRORS, refusal);
  const name = refusal.details.exception ?? usualName;
  return { status, name, headers: { 'x-amzn-errortype': name }, body: { message: refusal.message || usualMessage } };
}

export const bedrock = {
  basePath: '',
  streamType: 'application/vnd.amazon.eventstream',
  limit: bedrockLimit,
  error,

  authenticate(sent, { key, credentials }) {
    const token = bearerOf(sent.headers);
    if (token && credentials && !key) throw new Refusal('auth');
    if (token || !credentials) checkKey(token, key);
    else checkSignature(sent, credentials, 'bedrock');
  },

  read(sent, format) {
    const [, encoded, streamed] = /^\/model\/([^/]+)\/invoke(-with-response-stream)?$/.exec(sent.path) ?? [];
    checkRoute(sent, encoded);
    const model = decodeURIComponent(encoded);
    const { anthropic_version: version, anthropic_beta: betas = [], ...body } = jsonOf(sent);
    const versions = ['bedrock-2023-05-31', ...(claudeRules(model).version >= 4.7 ? [NEWEST_VERSION] : [])];
    invalidIf(!versions.includes(version), `Invalid API version: ${version}`);
    for (const field of ['model', 'stream', 'service_tier'])
      invalidIf(field in body, `${field}: Extra inputs are not permitted`);
    return format.read({ ...body, model, stream: Boolean(streamed) }, { version, betas });
  },

  streamError(refusal) {
    const { name, body } = error(refusal);
    return { body: { exception: name[0].toLowerCase() + name.slice(1), ...body } };
  },

  frame(event) {
    const { exception, message } = event;
    if (exception) return eventMessage({ ':message-type': 'exception', ':exception-type': exception }, { message });
    const bytes = Buffer.from(JSON.stringify(event)).toString('base64');
    return eventMessage({ ':message-type': 'event', ':event-type': 'chunk' }, { bytes, p: 'abcdefgh' });
  },
};
