import { z } from 'zod';
import type { Assignment, Task, Work } from '../../contracts/agent.ts';
import type { ToolOutcome } from '../../contracts/journal.ts';
import { parseJson } from '../../contracts/json.ts';
import type { ToolSpec } from '../../contracts/model.ts';
import { isRecord } from '../../contracts/protocol/fields.ts';
import type { SearchModels } from '../embedding.ts';
import type { TaskOutline } from '../role.ts';
import type { RunContext } from '../run-context.ts';

/** What a tool may know. Its outcome must follow from this and its arguments alone, or no journal could be reused. */
export interface ToolContext<T extends Task = Task, W extends Work = Work> extends RunContext {
  task: Assignment<T>;
  outline: TaskOutline;
  work: W;
  /** How often this agent has called the tool before. */
  uses: number;
  pageBytes: number;
  signal: AbortSignal;
  searchModels?: SearchModels;
}

export interface Tool<T extends Task = Task, W extends Work = Work> {
  spec: ToolSpec;
  /** Set on one that reads, although it notes that in the work. Its output is refused where there is no room. */
  onlyReads?: true;
  run(args: unknown, context: ToolContext<T, W>): Promise<ToolOutcome<W>>;
}

/** One schema gives a tool its argument type, its validation and what the model is shown. */
export function defineTool<Shape extends z.ZodRawShape, T extends Task = Task, W extends Work = Work>(definition: {
  name: string;
  description: string;
  args: Shape;
  /** Arguments that are neither shown nor refused. A script may send them to every tool of this name. */
  ignored?: string[];
  run(args: z.output<z.ZodObject<Shape>>, context: ToolContext<T, W>): Promise<ToolOutcome<W>>;
}): Tool<T, W> {
  const { name, description, ignored = [] } = definition;
  // Strict, so that findings under a misspelt key are an error and not a clean result.
  const schema = z.strictObject(definition.args);
  let spec: ToolSpec | undefined;
  return {
    // Made when first asked for: every command loads the tools, and few show them to a model.
    get spec() {
      spec ??= { name, description, parameters: jsonSchemaOf(schema) };
      return spec;
    },
    async run(args, context) {
      const given = isRecord(args)
        ? Object.fromEntries(Object.entries(args).filter(([key]) => !ignored.includes(key)))
        : args;
      const parsed = schema.safeParse(withoutNulls(given));
      if (parsed.success) return definition.run(parsed.data, context);
      const issues = parsed.error.issues
        .slice(0, 5)
        .map(({ path, message }) => `${path.join('.') || name}: ${message}`);
      return toolError('bad_arguments', issues.join('; '), `Call ${name} again with arguments that fit its schema.`);
    },
  };
}

/** A model's mistake, in the form in which it goes back to the model. */
export function toolError(code: string, message: string, nextAction: string, completed = 'nothing') {
  return { output: JSON.stringify({ code, message, retryable: true, completed, nextAction }), error: code };
}

/** A list that may be left out. Some models write one as a string of JSON. */
export function listOf<Item extends z.ZodType>(item: Item, max: number) {
  return z.preprocess(
    (value) => (typeof value === 'string' ? (parseJson(value) ?? value) : value),
    z.array(item).max(max).optional(),
  );
}

export const LineNumber = z.coerce.number().int().min(0);
export const Prose = z.string().max(8000);

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(entries.map(([key, field]) => [key, withoutNulls(field)]));
}

/** Bounds are checked here. Sent along, they would cost tokens in every request and swell some servers' grammars. */
const UNSENT = ['$schema', 'additionalProperties', 'minimum', 'maximum', 'minLength', 'maxLength', 'maxItems'];

function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const text = JSON.stringify(z.toJSONSchema(schema), (key, value) =>
    UNSENT.includes(key) && typeof value !== 'object' ? undefined : value,
  );
  return JSON.parse(text);
}
