// What went wrong on the way, as it was seen. classify.ts turns these into a ModelFailure.

import { fieldsOf } from '../../contracts/protocol/fields.ts';

const MAX_TEXT_CHARS = 4000;

/** An error that the server reported, by its status or inside an answer that began well. */
export class ServerError extends Error {
  /** The HTTP status, or under a 200 the one that the body gives. */
  readonly status: number | undefined;
  /** The error's code and type, in lower case. */
  readonly codes: string[];
  readonly param: string;
  /** Whether the model's output came before it. */
  afterOutput = false;

  constructor(
    body: unknown,
    readonly http?: { status: number; headers: Headers },
  ) {
    const error = innermost(body);
    super(textOf(error).slice(0, MAX_TEXT_CHARS));
    const codes = [error.code, error.type, error.status, fieldsOf(error.details).error_code];
    this.codes = codes.filter((code) => code != null).map((code) => String(code).toLowerCase());
    this.status = http?.status ?? this.codes.map(Number).find((code) => code >= 400 && code < 600);
    this.param = typeof error.param === 'string' ? error.param : '';
  }
}

/** The connection failed, before or after the request left. */
export class NetworkError extends Error {
  readonly code: string;

  constructor(
    cause: unknown,
    readonly sent: boolean,
  ) {
    const { code = '', message } = fieldsOf(cause);
    super(String(message || code));
    this.code = String(code);
  }
}

/** A cloud's library found no credentials, or could not renew them. Nothing was sent. */
export class NoCredentials extends Error {}

/** An answer that cannot be used. The message goes on from "The model server at ...". */
export class BadAnswer extends Error {}

/** An answer that no model server would give, such as a web page. */
export class ForeignAnswer extends Error {}

/** Servers wrap an error as `{error: {...}}`, as `[{error: {...}}]` (Gemini), as `{error: "text"}`, or not at all. */
function innermost(body: unknown): Record<string, unknown> {
  if (typeof body === 'string') return { message: body };
  const fields = fieldsOf(Array.isArray(body) ? body[0] : body);
  if (typeof fields.error === 'string') return { ...fields, message: fields.message ?? fields.error };
  return fields.error ? fieldsOf(fields.error) : fields;
}

function textOf(error: Record<string, unknown>): string {
  // OpenRouter's own message is "Provider returned error", and the cause is in `metadata.raw`.
  const parts = [error.message ?? error.detail, fieldsOf(error.metadata).raw].filter((part) => part != null);
  return parts.map((part) => (typeof part === 'string' ? part : JSON.stringify(part))).join(' ');
}
