// Anthropic as a host, from its pages on errors and versions. The refusal for credit and all wording are assumed.

import { bearerOf, checkKey, checkRoute, jsonOf, retryAfter, rowOf, serverSentEvents } from './http.ts';
import { anthropicLimit } from './limits.ts';
import { claudeRules } from './models.ts';
import { invalidIf } from './refusal.ts';

export const NEWEST_VERSION = '2026-10-21';

const ERRORS = {
  invalid: [400, 'invalid_request_error'],
  overflow: [400, 'invalid_request_error'],
  credit: [400, 'invalid_request_error', 'Your credit balance is too low to access the Anthropic API.'],
  auth: [401, 'authentication_error', 'invalid x-api-key'],
  not_found: [404, 'not_found_error'],
  rate_limit: [429, 'rate_limit_error', "This request would exceed your organization's rate limit."],
  too_large: [429, 'rate_limit_error'],
  server_error: [500, 'api_error', 'Internal server error'],
  overloaded: [529, 'overloaded_error', 'Overloaded'],
};

export const betasOf = (headers) => (headers['anthropic-beta'] ?? '').split(/, */);

export const anthropic = {
  ...serverSentEvents,
  limit: anthropicLimit,

  authenticate({ headers }, { key }) {
    checkKey(headers['x-api-key'] ?? bearerOf(headers), key);
    const version = headers['anthropic-version'];
    invalidIf(!version, 'anthropic-version: header is required');
    invalidIf(
      !['2023-06-01', NEWEST_VERSION].includes(version),
      `anthropic-version: "${version}" is not a valid version`,
    );
  },

  describe(id, options) {
    const { contextTokens, maxOutputTokens } = claudeRules(id);
    return {
      type: 'model',
      id,
      display_name: id,
      max_input_tokens: options.contextTokens ?? contextTokens,
      max_tokens: maxOutputTokens,
    };
  },

  read(sent, format) {
    checkRoute(sent, sent.path === format.path);
    return format.read(jsonOf(sent), { version: sent.headers['anthropic-version'], betas: betasOf(sent.headers) });
  },

  error(refusal) {
    const [status, type, usualMessage] = rowOf(ERRORS, refusal);
    return {
      status,
      headers: retryAfter(refusal),
      body: { type: 'error', error: { type, message: refusal.message || usualMessage } },
    };
  },
};
