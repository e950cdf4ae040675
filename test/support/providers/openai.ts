// OpenAI as a host. Codes are from its guides to error codes, cybersecurity checks and flex processing. The status of
// cyber_policy, the code flex_unavailable and all wording are as users report them.

import { bearerOf, checkKey, checkRoute, jsonOf, retryAfter, rowOf, serverSentEvents } from './http.ts';
import { openaiLimit } from './limits.ts';

const ERRORS = {
  invalid: [400, 'invalid_request_error', null],
  overflow: [400, 'invalid_request_error', 'context_length_exceeded'],
  policy: [400, 'invalid_request_error', 'cyber_policy', 'This content was flagged for possible cybersecurity risk.'],
  auth: [401, 'invalid_request_error', 'invalid_api_key', 'Incorrect API key provided.'],
  not_found: [404, 'invalid_request_error', null],
  rate_limit: [429, 'tokens', 'rate_limit_exceeded', 'Rate limit reached on tokens per min (TPM).'],
  too_large: [429, 'tokens', 'rate_limit_exceeded'],
  credit: [429, 'insufficient_quota', 'credit_balance_exhausted', 'You have no credits remaining.'],
  flex_unavailable: [429, 'resource_unavailable', 'flex_unavailable', 'Resource unavailable.'],
  server_error: [500, 'server_error', 'server_error', 'The server had an error while processing your request.'],
  overloaded: [503, 'service_unavailable_error', 'server_is_overloaded', 'Our servers are currently overloaded.'],
};

export const openai = {
  ...serverSentEvents,
  limit: openaiLimit,
  authenticate: ({ headers }, { key }) => checkKey(bearerOf(headers), key),
  describe: (id) => ({ id, object: 'model', created: 0, owned_by: 'system' }),

  read(sent, format) {
    checkRoute(sent, sent.path === format.path);
    return format.read(jsonOf(sent));
  },

  error(refusal) {
    const [usualStatus, type, usualCode, usualMessage] = rowOf(ERRORS, refusal);
    const { status = usualStatus, code = usualCode, param = null, retryAfterMs } = refusal.details;
    return {
      status,
      headers: { ...retryAfter(refusal), ...(retryAfterMs && { 'retry-after-ms': retryAfterMs }) },
      body: { error: { message: refusal.message || usualMessage, type, param, code } },
    };
  },
};
