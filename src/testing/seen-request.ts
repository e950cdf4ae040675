import type { IncomingHttpHeaders } from 'node:http';

type TransportName = 'chat' | 'responses';

export interface SeenFile {
  path: string;
  lines: { number: number; text: string }[];
}

export interface SeenUsage {
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
}

/** A message of Chat Completions, or an input item of Responses. */
interface Entry {
  role?: string;
  type?: string;
  content?: string | { text?: string }[] | null;
  output?: string;
}

interface ReplySchema {
  properties?: { calls?: { items: { anyOf: { properties: { name: { enum: string[] } } }[] } } };
}

interface Body {
  [field: string]: unknown;
  model: string;
  stream?: boolean;
  messages?: Entry[];
  instructions?: string;
  input?: string | Entry[];
  tools?: { name?: string; function?: { name: string } }[];
  response_format?: { json_schema?: { schema?: ReplySchema } };
  text?: { format?: { schema?: ReplySchema } };
}

const FILE_BLOCK = /<file path="([^"]*)"([^>\n]*)>/g;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** A request as a script sees it, the same for both transports and both tool modes. Parts are parsed when asked for. */
export class SeenRequest {
  /** What the reply reported, once it is sent. */
  usage?: SeenUsage;
  #body: Buffer | Body;
  #files?: SeenFile[];

  constructor(
    readonly transport: TransportName,
    bytes: Buffer,
    readonly headers: IncomingHttpHeaders,
    /** Aborts when the client goes away. */
    readonly signal: AbortSignal,
  ) {
    this.#body = bytes;
  }

  get body(): Body {
    const body: Body = Buffer.isBuffer(this.#body) ? JSON.parse(this.#body.toString()) : this.#body;
    this.#body = body;
    return body;
  }

  get model(): string {
    return this.body.model;
  }

  /** The names of the tools offered. */
  get tools(): string[] {
    const inSchema = this.#callsSchema?.items.anyOf.flatMap((call) => call.properties.name.enum);
    return inSchema ?? (this.body.tools ?? []).flatMap((tool) => tool.function?.name ?? tool.name ?? []);
  }

  /** Whether tool calls are asked for as JSON text. */
  get jsonMode(): boolean {
    return this.#callsSchema !== undefined;
  }

  get role(): 'auditor' | 'verifier' | 'lead' | 'migrator' {
    const { tools } = this;
    if (tools.includes('submit_verdicts')) return 'verifier';
    if (tools.includes('submit_decision')) return 'lead';
    return tools.includes('edit_file') ? 'migrator' : 'auditor';
  }

  /** Whether it asks for a survey. Its role is then `auditor`, and it has no `files`. */
  get isSurvey(): boolean {
    return this.system.startsWith('You survey');
  }

  /** Whether it asks for a migration's plan. Its role is then `lead`. */
  get isPlan(): boolean {
    return this.system.startsWith('You plan');
  }

  get system(): string {
    return (
      this.body.instructions ?? textOf(this.#entries.find(({ role }) => role === 'system' || role === 'developer'))
    );
  }

  /** The first user message. */
  get brief(): string {
    return textOf(this.#entries.find(({ role }) => role === 'user'));
  }

  /** The files shown in the brief. */
  get files(): SeenFile[] {
    this.#files ??= filesIn(this.brief);
    return this.#files;
  }

  get findingIds(): string[] {
    // A numbered line is the repository's text, whatever it looks like.
    const unquoted = this.brief.replace(/^ *\d+\|[^\n]*/gm, '');
    return [...unquoted.matchAll(/<finding id="([^"]*)"/g)].map(([, id = '']) => unescapeXml(id));
  }

  /** How many replies the conversation holds so far. */
  get turn(): number {
    return this.#entries.filter(
      (entry, i, all) => isReply(entry) && !(this.transport === 'responses' && isReply(all[i - 1])),
    ).length;
  }

  /** The outputs of the last reply's calls. */
  get toolOutputs(): string[] {
    const since = this.#entries.slice(this.#entries.findLastIndex(isReply) + 1);
    if (this.jsonMode)
      return textOf(since[0])
        .split(/(?:^|\n\n)Output of call \d+:\n/)
        .slice(1);
    return since.filter(({ role, type }) => role === 'tool' || type === 'function_call_output').map(textOf);
  }

  get #entries(): Entry[] {
    const { messages, input = [] } = this.body;
    return messages ?? (typeof input === 'string' ? [{ role: 'user', content: input }] : input);
  }

  get #callsSchema() {
    const { response_format, text } = this.body;
    return (response_format?.json_schema ?? text?.format)?.schema?.properties?.calls;
  }
}

function isReply(entry: Entry | undefined): boolean {
  return entry?.role === 'assistant' || entry?.type === 'function_call' || entry?.type === 'reasoning';
}

function textOf(entry: Entry | undefined): string {
  const content = entry?.output ?? entry?.content ?? '';
  return typeof content === 'string' ? content : content.map(({ text }) => text ?? '').join('');
}

function filesIn(brief: string): SeenFile[] {
  const files: SeenFile[] = [];
  const opening = new RegExp(FILE_BLOCK);
  for (let match = opening.exec(brief); match; match = opening.exec(brief)) {
    const [, path = '', attributes = ''] = match;
    const fence = / fence="([^"]*)"/.exec(attributes)?.[1];
    const close = brief.indexOf(fence ? `</file ${fence}>` : '</file>', opening.lastIndex);
    const end = close < 0 ? brief.length : close;
    const numbered = brief.slice(opening.lastIndex, end).matchAll(/(?:^|\n) *(\d+)\|([^\n]*)/g);
    const lines = [...numbered].map(([, number, text = '']) => ({ number: Number(number), text }));
    files.push({ path: unescapeXml(path), lines });
    opening.lastIndex = end;
  }
  return files;
}

function unescapeXml(text: string): string {
  return text.replace(/&(?:#(x[\da-f]+|\d+)|(\w+));/gi, (whole, code, name) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name] ?? whole),
  );
}
