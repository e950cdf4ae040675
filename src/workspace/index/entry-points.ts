// Where the outside reaches a program: routes, commands and consumers, as common frameworks spell them.

import type { Span } from '../../contracts/snapshot.ts';
import { lineCounter } from '../text.ts';
import type { Definition } from './definitions.ts';
import { type Family, familyOf } from './imports.ts';

/** Its lines are those of the call that registers it, or of the definition that is marked as one. */
export interface Registration extends Span {
  name: string;
  /** Whether those lines hold the handler's code. */
  isInline: boolean;
}

interface Sign {
  /** `call` ends with its bracket, `mark` with the definition that it stands on, and `line` where it is. */
  extent: 'call' | 'mark' | 'line';
  pattern: RegExp;
  files?: RegExp;
}

const MAX_CALL_CHARS = 40_000;
const call = (pattern: RegExp, files?: RegExp): Sign => ({ extent: 'call', pattern, files });
const mark = (pattern: RegExp, files?: RegExp): Sign => ({ extent: 'mark', pattern, files });

const SIGNS: Record<Family | 'other', Sign[]> = {
  script: [
    // Express, Koa, Fastify, Hono and hapi. The same methods of an HTTP client are told apart by what they are called on.
    call(
      /\b(?:\w{0,30}(?:app|router|routes?|server)|fastify|r)\.(?:get|post|put|patch|delete|all|ws)(?:<[^()]{1,300}>)?\((?=\s*\[?\s*(?:['"`][/*]|\/))/gi,
    ),
    call(
      /\b(?:app|\w{0,30}[rR]outer)\.(?:get|post|put|patch|delete|all)\((?=\s*(?:`\$\{[^`\n]{1,200}`|[\w.]{1,80}),)/g,
    ),
    call(
      /\b(\w{1,40})\.(?:get|post|put|patch|delete|all)\((?=\s*['"`]\/)(?<=\b\1 = (?:new )?(?:\w+\.)?(?:Router|express|Hono)\([\s\S]{1,20000})/g,
    ),
    call(/^\s{0,12}\.(?:get|post|put|patch|delete)\((?=\s*['"`]\/[^\n]{0,200},)/gm, /rout|server|app\.|controller/i),
    call(/\b(?:app|router|server|fastify)\.route\(/g),
    call(/\.(?:get|post|put|patch|delete|all)\((?<=\.route\(['"`][^;]{0,2000}\)\s{0,20}\.\w+\()/g),
    call(/\bsocket\.on\((?=['"](?!connect|disconnect|error|close|end|data))/g),
    call(/\bprogram\s{0,20}\.command\(/g),
    // NestJS, Next.js, SvelteKit, Remix and AWS Lambda.
    mark(
      /^[ \t]*@(?:Get|Post|Put|Patch|Delete|All|Query|Mutation|MessagePattern|EventPattern|SubscribeMessage)\((?:\[[^\]\n]*\]|[^,()\n]*)\)(?!.*,$)/gm,
    ),
    mark(
      /^export (?:async )?(?:function|const) (?:GET|POST|PUT|PATCH|DELETE|handler)\b|^(?:module\.)?exports\.handler\b/gm,
    ),
    mark(/^export (?:async )?(?:function|const) (?:loader|action)\b/gm, /(?:^|\/)routes\//),
    mark(/^export default\b/gm, /(?:^|\/)pages\/api\//),
  ],
  python: [
    // Flask, FastAPI, Sanic, aiohttp, Celery, Click, Django REST framework, Tornado and AWS Lambda.
    mark(
      /^[ \t]*@(?!mock\.)[\w.]{1,80}\.(?:route|get|post|put|patch|delete|websocket|api_route|view|task|command)\b/gm,
    ),
    mark(/^[ \t]*@(?:shared_task|action|route)\b|^def lambda_handler\b/gm),
    mark(/^class \w+\([\w.]{0,80}(?:RequestHandler|BaseCommand)\)/gm),
    call(/\b\w{1,80}\.add_(?:url_rule|route|api_route|resource|get|post|put|patch|delete|view)\(/g),
    call(/\bweb\.(?:get|post|put|patch|delete|route|view)\((?=\s*r?['"])|\b(?:Route|router\.register)\((?=\s*r?['"])/g),
    call(/(?<![\w.])(?:re_path|path|url)\((?![^\n]{0,200}\binclude\()/g, /(?:^|\/)(?:\w*urls|urls\/\w+|routing)\.py$/),
  ],
  go: [
    // net/http, gorilla/mux, chi, Gin, Echo, Fiber and Cobra.
    call(/(?:\b\w{1,80}|(?<=\)))\.(?:HandleFunc|Handle|GET|POST|PUT|PATCH|DELETE)\((?=[^\n]{1,300},)/g),
    call(/\b\w{1,80}\.Method(?:Func)?\((?=[^\n,]{1,30}, "\/)/g),
    call(
      /(?:\b\w{1,80}|(?<=\)))\.(?:Get|Post|Put|Patch|Delete|Any|Methods)\((?="(?:\/[^"\n]{0,200})?",)(?<!http\.Post\()/g,
    ),
    call(/&cobra\.Command\{/g),
  ],
  java: [
    // Spring, JAX-RS, Micronaut, servlets and listeners.
    mark(
      /^[ \t]*@(?:(?:Get|Post|Put|Patch|Delete|Request|Message)Mapping|GET|POST|PUT|PATCH|DELETE|Get|Post|Put|Delete)\b/gm,
    ),
    mark(/^[ \t]*@(?:Kafka|Rabbit|Jms|Sqs)Listener\b|\bvoid do(?:Get|Post|Put|Delete)\(/gm),
  ],
  // OpenAPI, where the operation names its handler.
  other: [{ extent: 'line', pattern: /\boperationId["']?: ?["']?[\w.]{1,200}/g, files: /\.(?:ya?ml|json)$/ }],
};

export function findRegistrations(path: string, text: string, definitions: Definition[]): Registration[] {
  const family = familyOf(path);
  const found = new Map<number, Registration>();
  for (const { extent, pattern, files } of SIGNS[family ?? 'other']) {
    if (files?.test(path) === false) continue;
    const lineAt = lineCounter(text);
    for (const { index, 0: matched } of text.matchAll(pattern)) {
      const start = index + matched.length - matched.trimStart().length;
      if (/^\s*(?:\/\/|#|\*)/.test(text.slice(text.lastIndexOf('\n', start) + 1, start))) continue;
      const startLine = lineAt(start);
      const opening = index + matched.length - 1;
      const end = extent === 'call' ? closing(text, opening) : opening;
      const marked = extent === 'mark' ? definitionFrom(definitions, startLine) : undefined;
      // On a class in Java, it only gives a prefix to the routes of its methods.
      if (family === 'java' && marked?.kind === 'type') continue;
      const endLine = marked?.endLine ?? startLine + text.slice(start, end).split('\n').length - 1;
      const name = nameFrom(text.slice(start, start + 200), extent === 'call' ? end - start + 1 : undefined);
      const isInline = extent === 'mark' || /=>|\b(?:func|function|lambda)\b/.test(text.slice(start, end));
      found.set(startLine, { path, startLine, endLine, name: marked ? `${name} ${marked.name}` : name, isInline });
    }
  }
  return [...found.values()].sort((a, b) => a.startLine - b.startLine);
}

/** The definition that begins at or just after a line, or whose decorators hold it. */
export function definitionFrom(definitions: Definition[], line: number): Definition | undefined {
  const around = definitions.findLast(({ startLine, endLine }) => startLine <= line && line <= endLine);
  const next = definitions.find(({ startLine }) => startLine > line);
  // In TypeScript a method's decorators stand outside it, in the class.
  const isInClassBody = around?.kind === 'type' && familyOf(around.path) === 'script' && around.startLine < line;
  return around && !isInClassBody ? around : next;
}

/** The registration as written, up to its handler's body. */
function nameFrom(text: string, callLength?: number): string {
  const written = callLength ? text.slice(0, callLength) : (text.split('\n', 1)[0] ?? '');
  const [head = ''] = written.replace(/\s+/g, ' ').split(/,? ?(?:async |func(?:tion)? ?\(|\([\w, :]*\) =>)/, 1);
  return (head || written).slice(0, 120).trim().toWellFormed();
}

/** Where the bracket at `opening` closes. Strings on one line and line comments are passed over. */
function closing(text: string, opening: number): number {
  const parts = text
    .slice(opening, opening + MAX_CALL_CHARS)
    .matchAll(/"(?:[^"\\\n]|\\.){0,500}"|'(?:[^'\\\n]|\\.){0,500}'|(?<=\s)(?:\/\/|# ).*|\\.|[(){}]/g);
  let depth = 0;
  for (const { 0: part, index } of parts) {
    if (part === '(' || part === '{') depth++;
    if ((part === ')' || part === '}') && --depth === 0) return opening + index;
  }
  return opening;
}
