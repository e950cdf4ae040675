import { homedir, hostname } from 'node:os';
import type { Provider } from '../../contracts/config.ts';
import type { PinnedModel } from '../../contracts/model.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';
import { sha256 } from '../../store/artifacts.ts';
import { dialectOf, isRecentGpt } from '../dialects.ts';
import { settingsOf } from '../providers.ts';
import type { Form } from './form.ts';

type Body = Record<string, unknown>;

/** The budget and the transport rest on these, so `extraBody` cannot change them. */
const OWN_FIELDS = /^(model|messages|input|instructions|system|tools|n|max_(completion_|output_)?tokens)$/;

/** With this, OpenAI blocks one user after a breach of its policy, and not the whole organization. */
const SAFETY_IDENTIFIER = sha256(`muster\0${hostname()}\0${homedir()}`);

/** A transport's body with the fields of the provider and the user's `extraBody`, less those that the server refused. */
export function withExtras(body: Body, provider: Provider, model: PinnedModel, { transport, omitted }: Form): Body {
  const { name, namesCost } = dialectOf(provider);
  const { extraBody = {}, flex } = settingsOf(provider, model.name);
  const { price } = model;
  const fields = {
    ...body,
    ...((name === 'openai' || isRecentGpt(model.name)) && { safety_identifier: SAFETY_IDENTIFIER }),
    // `flex: false` also frees a run that was launched with it.
    ...(model.flex && flex !== false && { service_tier: 'flex' }),
    ...Object.fromEntries(Object.entries(extraBody).filter(([field]) => !OWN_FIELDS.test(field))),
    // Messages are read only as a stream.
    ...(transport === 'messages' && { stream: true }),
    ...(namesCost && price && { provider: withMaxPrice(extraBody.provider, price.input, price.output) }),
  };
  return Object.fromEntries(Object.entries(fields).filter(([field]) => !omitted.includes(field)));
}

/** No endpoint may charge more than the budget reckons with. A lower limit of the user's stays. */
function withMaxPrice(routing: unknown, prompt: number, completion: number): Body {
  const own = fieldsOf(fieldsOf(routing).max_price);
  const lower = (rate: number, given: unknown) => Math.min(rate, Number(given ?? rate));
  return {
    ...fieldsOf(routing),
    max_price: { ...own, prompt: lower(prompt, own.prompt), completion: lower(completion, own.completion) },
  };
}
