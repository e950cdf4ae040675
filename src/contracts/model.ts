export const capabilities = ['explore', 'edit', 'verify', 'plan'] as const;
export type Capability = (typeof capabilities)[number];

/** Dollars for a million tokens. */
export interface Rates {
  input: number;
  cachedInput: number;
  /** For input that is written to the cache, where that is not the rate of `input`. */
  cacheWrite?: number;
  output: number;
}

export interface Price extends Rates {
  /** In rising order. A call whose input is above a threshold pays that tier's rates on all of its tokens. */
  tiers?: (Rates & { aboveInputTokens: number })[];
}

/** A model as chosen at launch. It is stored with the run, so it never holds a key. */
export interface PinnedModel {
  provider: string;
  name: string;
  baseUrl: string;
  contextTokens: number;
  maxOutputTokens: number;
  /** Of the standard tier, which may serve any call. */
  price: Price | null;
  /** Asks for the tier that is slower, and costs half. */
  flex?: true;
}

/** For each capability, the first choice and then its fallbacks. */
export type Routing = Record<Capability, [PinnedModel, ...PinnedModel[]]>;

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
}

/** Identified by its position in a reply, since servers omit and repeat ids. */
export interface ToolCall {
  name: string;
  /** JSON text, which is broken if the model wrote it so. */
  arguments: string;
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
  /** What only the transport understands and must send back, such as reasoning. Plain JSON. */
  native?: unknown;
}

export type Message =
  | { role: 'user'; text: string }
  | AssistantMessage
  /** One output for each call of the message before, in order. */
  | { role: 'tool'; outputs: string[] };

export interface ModelRequest {
  system: string;
  tools: ToolSpec[];
  messages: Message[];
}

export interface CallUsage {
  /** Cached tokens included. */
  inputTokens: number;
  cachedInputTokens: number;
  /** The input that was written to the cache. Absent where the server does not say. */
  cacheWriteTokens?: number;
  outputTokens: number;
  costUsd: number | null;
  /** The server gave no figures. */
  estimated: boolean;
}

export interface Reply {
  message: AssistantMessage;
  /** `length`: cut off at the output cap. `clipped`: the server silently left part of the prompt out. */
  end: 'complete' | 'length' | 'refusal' | 'clipped';
  /** Why it was refused, where the server says. */
  refusal?: string;
  usage: CallUsage;
}

export type FailureKind =
  /** A server error, a cut stream or silence: worth a few more tries. */
  | 'flaky'
  /** A rate limit: worth waiting for. */
  | 'busy'
  /** No connection could be made. */
  | 'unreachable'
  /** The key, the model's name or the provider's settings are wrong: no call can work until a person fixes it. */
  | 'misconfigured'
  /** The provider's credit or quota is used up. */
  | 'no_credit'
  /** The request does not fit the model's window. */
  | 'overflow'
  /** The server will never take this request, for example because of a content filter. */
  | 'rejected'
  /** The same, by a policy that counts against the account. */
  | 'flagged';
