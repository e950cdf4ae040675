import { z } from 'zod';
import { UsageError } from '../contracts/errors.ts';
import type { OutsideTool } from '../contracts/outside-tool.ts';
import { DEFAULT_TIMEOUT_MS, OverdueError, withDeadline } from '../tools/deadline.ts';
import type { ActionContext, ActionTool } from '../tools/define.ts';
import { ToolRefusal } from '../tools/mcp.ts';
import { withPlace } from '../tools/module.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { Effect, EffectAttempt } from './effect.ts';

const MAX_MESSAGE_CHARS = 2000;

/** A user's action or an MCP server's tool, as an effect that the gate can hold. */
export async function outsideEffect(spec: OutsideTool, toolbox: Toolbox): Promise<Effect> {
  if ('mcpServer' in spec.from) return mcpEffect(spec, spec.from, toolbox);
  const tool = await toolbox.own(spec);
  if (tool.kind !== 'action') throw new UsageError(`${spec.name} only reads, so it is no action.`);
  return ownEffect(tool);
}

function ownEffect(tool: ActionTool): Effect {
  const { lookUp, undo, timeoutMs = DEFAULT_TIMEOUT_MS } = tool;
  const timed = <T>(attempt: EffectAttempt, work: (context: ActionContext) => T | Promise<T>) =>
    withDeadline(timeoutMs, attempt, (signal) => work({ idempotencyKey: attempt.key, signal }));
  return {
    kind: tool.name,
    repeatable: tool.repeatable || undefined,
    async preview(args, context) {
      const parsed = tool.args.safeParse(args);
      if (!parsed.success)
        throw new UsageError(`The arguments do not fit ${tool.name}: ${z.prettifyError(parsed.error)}`);
      try {
        const {
          title,
          plan = null,
          warnings = [],
          facts = [],
          text = JSON.stringify(plan, null, 2),
        } = await withDeadline(timeoutMs, context, () => tool.preview(parsed.data));
        return { title: title.slice(0, MAX_MESSAGE_CHARS), plan, warnings, facts, text };
      } catch (error) {
        throw new UsageError(withPlace(error));
      }
    },
    async apply(plan, attempt) {
      try {
        const result = await timed(attempt, (context) => tool.apply(plan, context));
        return typeof result === 'object' && result?.stale ? result : receipt(String(result ?? 'Done.'));
      } catch (error) {
        throw error instanceof UsageError || error instanceof OverdueError ? error : new Error(withPlace(error));
      }
    },
    lookUp:
      lookUp &&
      (async (plan, attempt) => {
        const message = await timed(attempt, (context) => lookUp.call(tool, plan, context));
        return message ? receipt(message) : undefined;
      }),
    undo: undo && ((plan, _, attempt) => timed(attempt, (context) => undo.call(tool, plan, context))),
  };
}

/** MCP has no preview and no look-up, so the person sees the exact call, and one that is cut short stays unknown. */
function mcpEffect(
  spec: OutsideTool,
  { mcpServer, name }: { mcpServer: string; name: string },
  toolbox: Toolbox,
): Effect<Record<string, unknown>, Record<string, unknown>> {
  return {
    kind: spec.name,
    preview: async (args) => ({
      title: `Call ${name} on the MCP server ${mcpServer}`,
      plan: args,
      warnings: ['Muster cannot tell what this call does, or undo it.'],
      facts: [['The server says', spec.description]],
      text: JSON.stringify(args, null, 2),
    }),
    async apply(args, { signal }) {
      try {
        return receipt(await toolbox.server(mcpServer).call(name, args, signal));
      } catch (error) {
        throw error instanceof ToolRefusal ? new UsageError(error.message.slice(0, MAX_MESSAGE_CHARS)) : error;
      }
    },
  };
}

function receipt(message: string) {
  return {
    message: message.length > MAX_MESSAGE_CHARS ? `${message.slice(0, MAX_MESSAGE_CHARS)}… (cut)` : message,
    data: {},
  };
}
