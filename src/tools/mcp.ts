import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { McpServer } from '../contracts/config.ts';
import { messageOf, UsageError } from '../contracts/errors.ts';
import type { OutsideTool } from '../contracts/outside-tool.ts';
import { version } from '../contracts/package.ts';
import { nameForModels } from './schema.ts';

const START_MS = 60_000;
const MAX_TOOLS = 128;
const MAX_PAGES = 200;
const MAX_STDERR_CHARS = 100_000;
const MAX_COMPLAINT_CHARS = 400;
const MIN_SECRET_CHARS = 8;

/** One MCP server, started when it is first needed and again if it has died. */
export class McpConnection {
  private client: Promise<Client> | undefined;

  constructor(
    private readonly name: string,
    private readonly server: McpServer,
  ) {}

  /** A server's own claim that a tool only reads counts for nothing: only the user's list does. */
  async describe(): Promise<OutsideTool[]> {
    const { readOnly, roles } = this.server;
    // One that runs only as a task cannot be called in the ordinary way.
    const tools = (await this.listTools()).filter(({ execution }) => execution?.taskSupport !== 'required');
    const missing = readOnly.find((name) => !tools.some((tool) => tool.name === name));
    if (missing)
      throw new UsageError(
        `The MCP server ${this.name} has no tool ${missing}. It has ${tools.map(({ name }) => name).join(', ')}.`,
      );
    const plain = (name: string) => nameForModels(`${this.name}_${name}`);
    // MCP allows more characters than models do, so two names may become one.
    const isAmbiguous = (name: string) =>
      /[^\w-]/.test(name) && tools.some((other) => other.name !== name && plain(other.name) === plain(name));
    return tools.map(({ name, description = '', inputSchema: { $schema: _, ...parameters } }) => ({
      name: nameForModels(`${this.name}_${name}`, isAmbiguous(name)),
      description,
      parameters,
      kind: readOnly.includes(name) ? 'read' : 'action',
      roles,
      from: { mcpServer: this.name, name },
    }));
  }

  async call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<string> {
    const client = await this.connect();
    const result = await client.callTool({ name, arguments: args }, undefined, {
      signal,
      timeout: this.server.timeoutSeconds * 1000,
    });
    const parts: { type: string; text?: string; resource?: { text?: string } }[] = Array.isArray(result.content)
      ? result.content
      : [];
    const text =
      parts.map((part) => part.text ?? part.resource?.text ?? `(${part.type}, not shown)`).join('\n') ||
      JSON.stringify(result.structuredContent ?? '');
    if (result.isError) throw new ToolRefusal(text);
    return text;
  }

  async close(): Promise<void> {
    await (await this.client?.catch(() => undefined))?.close();
  }

  private async listTools(): Promise<Tool[]> {
    const client = await this.connect();
    const refuse = (why: string) => new UsageError(`The MCP server ${this.name} ${why}.`);
    const tools: Tool[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const page = await client.listTools({ cursor }).catch((error) => {
        throw refuse(`did not list its tools (${messageOf(error)}). Check its entry in config.yaml`);
      });
      if (tools.push(...page.tools) > MAX_TOOLS) throw refuse(`has over ${MAX_TOOLS} tools, which is the limit`);
      cursor = page.nextCursor;
      if (!cursor) return tools;
    }
    throw refuse(`lists its tools on over ${MAX_PAGES} pages, which is the limit`);
  }

  private connect(): Promise<Client> {
    if (this.client) return this.client;
    const forget = () => {
      // A server that was slow to die must not take its successor along.
      if (this.client === starting) this.client = undefined;
    };
    const starting = this.start(forget);
    starting.catch(forget);
    this.client = starting;
    return starting;
  }

  private async start(onClose: () => void): Promise<Client> {
    const [{ Client }, { StdioClientTransport }] = await Promise.all([
      import('@modelcontextprotocol/sdk/client/index.js'),
      import('@modelcontextprotocol/sdk/client/stdio.js'),
    ]);
    const { command, args, env, cwd } = this.server;
    const client = new Client({ name: 'muster', version });
    client.onclose = onClose;
    // The transport adds only a few harmless variables to `env`, so none of Muster's keys goes along.
    const transport = new StdioClientTransport({ command, args, env, cwd, stderr: 'pipe' });
    let stderr = '';
    transport.stderr?.on('data', (chunk) => {
      if (stderr.length < MAX_STDERR_CHARS) stderr += chunk;
    });
    await client.connect(transport, { timeout: START_MS }).catch((error) => {
      const cause = complaintIn(stderr, Object.values(env ?? {})) || messageOf(error);
      throw new UsageError(`The MCP server ${this.name} did not start: ${cause}. Check its entry in config.yaml.`);
    });
    return client;
  }
}

/** The SDK says only that the connection closed. The server's variables may be keys, and it may print them. */
function complaintIn(stderr: string, variables: string[]): string {
  const secrets = variables.filter((value) => value.length >= MIN_SECRET_CHARS);
  const lines = secrets
    .reduce((text, secret) => text.replaceAll(secret, '[hidden]'), stderr)
    .trim()
    .split('\n');
  const line = lines.findLast((each) => /error\b/i.test(each)) ?? lines.at(-1) ?? '';
  return line.replace(/\p{C}/gu, '').trim().slice(0, MAX_COMPLAINT_CHARS).replace(/\.$/, '');
}

/** The server answered, and said that the call failed. */
export class ToolRefusal extends Error {
  override readonly name = 'ToolRefusal';
}
