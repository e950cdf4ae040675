// A provider refuses a whole request for one tool whose schema it does not like. So models are offered a looser schema
// that OpenAI and Anthropic both take. The tool itself still checks its arguments against its own.

import { uniqueBy } from '../contracts/collections.ts';
import { UsageError } from '../contracts/errors.ts';
import type { ToolSpec } from '../contracts/model.ts';
import { fieldsOf, isRecord } from '../contracts/protocol/fields.ts';
import { shortHash } from '../store/artifacts.ts';

type Schema = Record<string, unknown>;

const MAX_DEPTH = 50;
const MAX_NAME_CHARS = 64;
/** What Anthropic takes as the name of an argument. */
const ARGUMENT_NAME = /^[\w.-]{1,64}$/;
const NOT_AT_THE_TOP = ['$schema', '$ref', 'allOf', 'anyOf', 'oneOf', 'enum', 'const', 'not', 'if', 'then', 'else'];
const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];
const HOLDS_SCHEMAS =
  /^(?:(?:all|any|one)Of|items|prefixItems|additionalProperties|propertyNames|contains|not|if|then|else)$/;
const HOLDS_NAMED_SCHEMAS = /^(?:properties|patternProperties|dependentSchemas|\$defs|definitions)$/;
/** JavaScript's own syntax, which OpenAI's check of a pattern does not know. */
const UNPORTABLE_PATTERN = /\\[pPu]\{|\\0|\\k<|\(\?<[^=!]|\[\^?\]/;

/** The tool as a model is offered it. A schema that providers take as it is stays the same, byte for byte. */
export function specForModels({ name, description, parameters }: ToolSpec): ToolSpec {
  const { schema, choices } = flattened(name, parameters);
  const rename = (names: string[]) => names.map(argumentName);
  const properties = Object.entries(propertiesOf(schema)).map(([key, value]) => [argumentName(key), value]);
  const top: Schema = {
    ...schema,
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(Array.isArray(schema.required) && { required: rename(requiredOf(schema)) }),
  };
  const notes = choices.map((sets) => `Give one of: ${sets.map((set) => rename(set).join(' and ')).join('; ')}.`);
  return { name, description: [description, ...notes].join('\n'), parameters: Object(portable(name, top, top, 0)) };
}

/** A model's arguments, under the names that the tool itself has for them. */
export function argumentsForTool({ name, parameters }: ToolSpec, args: unknown): Record<string, unknown> {
  const own = new Map(
    Object.keys(propertiesOf(flattened(name, parameters).schema)).map((key) => [argumentName(key), key]),
  );
  return Object.fromEntries(Object.entries(Object(args)).map(([key, value]) => [own.get(key) ?? key, value]));
}

/** Long names often differ only at their ends, so a cut one ends in a hash. So does one that is `ambiguous`. */
export function nameForModels(name: string, ambiguous = false): string {
  const plain = name.replace(/[^\w-]/g, '_');
  if (plain.length <= MAX_NAME_CHARS && !ambiguous) return plain;
  return `${plain.slice(0, MAX_NAME_CHARS - 9)}_${shortHash(name, 8)}`;
}

function argumentName(name: string): string {
  return ARGUMENT_NAME.test(name) ? name : nameForModels(name, true);
}

interface Flat {
  schema: Schema;
  /** For each union, the arguments that each of its alternatives requires. */
  choices: string[][][];
}

/** One object with the arguments of every alternative. It requires only those that all of them require. */
function flattened(tool: string, root: Schema): Flat {
  const done = new Map<unknown, Flat>();
  function flatten(node: unknown, depth: number): Flat {
    checkDepth(tool, depth);
    const flat = done.get(node) ?? merge(isRecord(node) ? node : {}, (part) => flatten(part, depth + 1));
    done.set(node, flat);
    return flat;
  }
  function merge(node: Schema, flattenPart: (part: unknown) => Flat): Flat {
    const own = Object.fromEntries(Object.entries(node).filter(([key]) => !NOT_AT_THE_TOP.includes(key)));
    const parts = [...listOf(node.allOf), ...listOf(pointedAt(node.$ref, root))].map(flattenPart);
    const unions = [node.anyOf, node.oneOf].map((union) => listOf(union).map((part) => flattenPart(part).schema));
    if (parts.length + unions.flat().length === 0) return { schema: own, choices: [] };

    const always = [own, ...parts.map(({ schema }) => schema)];
    const needs = unions.map((union) => union.map(requiredOf));
    const shared = needs.flatMap((sets) => (sets[0] ?? []).filter((name) => sets.every((set) => set.includes(name))));
    const required = [...new Set([...always.flatMap(requiredOf), ...shared])];
    const open = needs.map((sets) => sets.map((set) => set.filter((name) => !required.includes(name))));
    const choices = [
      ...parts.flatMap((part) => part.choices),
      ...open.filter((sets) => sets.length > 1 && sets.every((set) => set.length > 0)),
    ];
    const properties = mergedProperties([...always, ...unions.flat()]);
    return { schema: { ...own, properties, required }, choices: uniqueBy(choices, (sets) => JSON.stringify(sets)) };
  }
  return flatten(root, 0);
}

/** An argument that is described in several ways may take any of them. */
function mergedProperties(schemas: Schema[]): Schema {
  const forms = new Map<string, unknown[]>();
  for (const [name, form] of schemas.flatMap((schema) => Object.entries(propertiesOf(schema)))) {
    forms.set(name, [...(forms.get(name) ?? []), form]);
  }
  const merged = [...forms].map(([name, all]) => {
    const anyOf = uniqueBy(all, (form) => JSON.stringify(form));
    return [name, anyOf.length > 1 ? { anyOf } : anyOf[0]];
  });
  return Object.fromEntries(merged);
}

/** In the words of JSON Schema 2020-12, which Anthropic checks, and with `items` on every array, as OpenAI demands. */
function portable(tool: string, node: unknown, root: Schema, depth: number): unknown {
  checkDepth(tool, depth);
  if (!isRecord(node)) return typeof node === 'boolean' ? node : {};
  const inner = (part: unknown) => portable(tool, part, root, depth + 1);
  const kept = Object.entries(modernized(node)).filter(([key, value]) => isAccepted(key, value, root));
  const entries = kept.map(([key, value]) => {
    if (HOLDS_SCHEMAS.test(key)) return [key, Array.isArray(value) ? value.map(inner) : inner(value)];
    if (!HOLDS_NAMED_SCHEMAS.test(key)) return [key, value];
    return [key, Object.fromEntries(Object.entries(Object(value)).map(([name, part]) => [name, inner(part)]))];
  });
  return Object.fromEntries(entries);
}

function modernized(node: Schema): Schema {
  const schema = { ...node };
  if (Array.isArray(node.items)) Object.assign(schema, { prefixItems: node.items, items: {} });
  if (listOf(node.type).includes('array') && !isRecord(schema.items)) schema.items = {};
  if (node.exclusiveMinimum === true) schema.exclusiveMinimum = node.minimum;
  if (node.exclusiveMaximum === true) schema.exclusiveMaximum = node.maximum;
  if (typeof node.pattern === 'string' && UNPORTABLE_PATTERN.test(node.pattern)) {
    schema.description = `${node.description ?? ''} Must match /${node.pattern}/.`.trim();
    schema.pattern = undefined;
  }
  return schema;
}

function isAccepted(keyword: string, value: unknown, root: Schema): boolean {
  if (value === undefined) return false;
  if (value === null) return keyword === 'default' || keyword === 'const';
  if (keyword === 'type') return listOf(value).every((type) => TYPES.includes(String(type)));
  if (keyword === 'required') return Array.isArray(value);
  if (keyword === '$ref') return pointedAt(value, root) !== undefined;
  return !/^exclusiveM(in|ax)imum$/.test(keyword) || typeof value === 'number';
}

/** Undefined for a reference to another document, or to a part that is not there. */
function pointedAt(ref: unknown, root: Schema): unknown {
  if (typeof ref !== 'string' || !/^#(\/|$)/.test(ref)) return undefined;
  const steps = ref.split('/').slice(1);
  const keys = steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  return keys.reduce<unknown>((node, key) => (Object.hasOwn(Object(node), key) ? Object(node)[key] : undefined), root);
}

function checkDepth(tool: string, depth: number): void {
  if (depth <= MAX_DEPTH) return;
  throw new UsageError(
    `The schema of the tool ${tool} is nested over ${MAX_DEPTH} deep, or is made of itself. Simplify it, or leave the tool out.`,
  );
}

function listOf(value: unknown): unknown[] {
  return [value ?? []].flat();
}

function propertiesOf({ properties }: Schema): Schema {
  return fieldsOf(properties);
}

function requiredOf({ required }: Schema): string[] {
  return listOf(required).filter((name) => typeof name === 'string');
}
