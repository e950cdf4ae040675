// Vertex AI as a host of Messages. Paths and body are from @anthropic-ai/vertex-sdk. Google's own errors, and that its
// limit counts as Anthropic's does, are assumed.

import { anthropic, betasOf, NEWEST_VERSION } from './anthropic.ts';
import { bearerOf, checkKey, checkRoute, jsonOf, serverSentEvents } from './http.ts';
import { anthropicLimit, withoutHeaders } from './limits.ts';
import { invalidIf } from './refusal.ts';

const PATH =
  /^\/v1\/projects\/[^/]+\/locations\/[^/]+\/publishers\/anthropic\/models\/([^/:]+):(?:raw|streamRaw)Predict$/;
const QUOTA = [
  429,
  'RESOURCE_EXHAUSTED',
  'Quota exceeded for online_prediction_input_tokens_per_minute_per_base_model.',
];
const GOOGLE_ERRORS = {
  auth: [401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.'],
  credit: [403, 'PERMISSION_DENIED', 'This API method requires billing to be enabled.'],
  not_found: [404, 'NOT_FOUND', 'Publisher Model was not found or your project does not have access to it.'],
  rate_limit: QUOTA,
  too_large: QUOTA,
};

export const vertex = {
  ...serverSentEvents,
  limit: withoutHeaders(anthropicLimit),
  authenticate: ({ headers }, { key }) => checkKey(bearerOf(headers), key),
  streamError: anthropic.error,

  read(sent, format) {
    const model = PATH.exec(sent.path)?.[1];
    checkRoute(sent, model);
    const { anthropic_version: version, ...body } = jsonOf(sent);
    invalidIf(
      !['vertex-2023-10-16', NEWEST_VERSION].includes(version),
      `anthropic_version: Invalid API version: ${version}`,
    );
    invalidIf('model' in body, 'model: Extra inputs are not permitted');
    return format.read({ ...body, model: decodeURIComponent(model) }, { version, betas: betasOf(sent.headers) });
  },

  error(refusal) {
    if (!GOOGLE_ERRORS[refusal.reason]) return anthropic.error(refusal);
    const [code, status, message] = GOOGLE_ERRORS[refusal.reason];
    return { status: code, body: [{ error: { code, message, status } }] };
  },
};
