import { z } from 'zod';
import type { ToolOutcome } from '../../contracts/journal.ts';
import type { OutsideTool } from '../../contracts/outside-tool.ts';
import { putArtifact } from '../../store/artifacts.ts';
import { storeIdentity } from '../../store/identity.ts';
import { withDeadline } from '../../tools/deadline.ts';
import { withPlace } from '../../tools/module.ts';
import { argumentsForTool, specForModels } from '../../tools/schema.ts';
import { maskSecrets } from '../../workspace/secrets/masking.ts';
import { artifactLines, artifactPath, withArtifacts } from '../../workspace/snapshot/cited-artifacts.ts';
import { oneLine, showSpan } from '../prompt.ts';
import type { RunContext } from '../run-context.ts';
import { linesThatFit } from './paging.ts';
import { type Tool, type ToolContext, toolError } from './tool.ts';

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 5_000_000;

/** The read tools from outside Muster that a role has been given. */
export function outsideReadTools({ manifest }: RunContext, role: string): Tool[] {
  return (manifest.tools ?? [])
    .filter(({ kind, roles }) => kind === 'read' && roles.includes(role))
    .map((tool) => ({
      spec: specForModels(tool),
      onlyReads: true,
      run: async (args, context) => ({
        ...(await readOutside(tool, argumentsForTool(tool, args), context)),
        outside: true,
      }),
    }));
}

/** The output is stored, so that it can be quoted and checked like a file of the snapshot. */
async function readOutside(tool: OutsideTool, args: unknown, context: ToolContext): Promise<ToolOutcome> {
  const { store, work, pageBytes } = context;
  const { maskKey } = await storeIdentity(store);
  const masked = (text: string) => maskSecrets(text, maskKey).text;
  const answer = await answerOf(tool, args, context).catch((error) => {
    context.signal.throwIfAborted();
    return toolError(
      'tool_failed',
      oneLine(masked(withPlace(error)), 1000),
      'Try other arguments, or go on without it and say so.',
    );
  });
  if (typeof answer !== 'string') return answer;
  if (answer.length > MAX_OUTPUT_BYTES) return toolError('too_large', 'The output is over 5 MB.', 'Ask for less.');

  const ref = await putArtifact(store, masked(answer));
  const lines = await artifactLines(store, ref);
  const endLine = linesThatFit(lines, pageBytes);
  const { text } = await showSpan(
    withArtifacts(context.source, store, () => true),
    { path: artifactPath(ref), startLine: 1, endLine },
  );
  const artifacts = [
    ...work.artifacts.filter((known) => known.ref !== ref),
    { ref, name: oneLine(`${tool.name} ${JSON.stringify(args)}`, 200) },
  ];
  return { output: `${text}\nQuote it, or read on in it, by that path.`, work: { artifacts } };
}

async function answerOf(
  spec: OutsideTool,
  args: unknown,
  { toolbox, signal }: ToolContext,
): Promise<string | ToolOutcome> {
  if ('mcpServer' in spec.from) return toolbox.server(spec.from.mcpServer).call(spec.from.name, Object(args), signal);
  const tool = await toolbox.own(spec);
  const parsed = tool.args.safeParse(args);
  if (!parsed.success)
    return toolError(
      'bad_arguments',
      z.prettifyError(parsed.error),
      `Call ${spec.name} again with arguments that fit its schema.`,
    );
  if (tool.kind !== 'read') throw new Error(`${spec.name} is no longer a read tool.`);
  const value = await withDeadline(tool.timeoutMs ?? TIMEOUT_MS, { signal, mayAbandon: true }, async (bounded) =>
    tool.read(parsed.data, { signal: bounded }),
  );
  return typeof value === 'string' ? value : JSON.stringify(value ?? null, null, 1);
}
