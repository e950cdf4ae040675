import { z } from 'zod';
import { artifactPath, refIn } from '../../workspace/snapshot/cited-artifacts.ts';
import { defuse } from '../prompt.ts';
import { linesThatFit } from './paging.ts';
import { defineTool, LineNumber, toolError } from './tool.ts';

export const readArtifact = defineTool({
  name: 'read_artifact',
  description: 'Read a long output that you were given a ref for.',
  args: { ref: z.string(), startLine: LineNumber.optional() },
  async run({ ref, startLine }, { source, pageBytes }) {
    const path = artifactPath(refIn(ref) ?? ref);
    if (!source.file(path)) {
      return toolError('no_such_artifact', 'You were given no artifact with that ref.', 'Copy the ref exactly.');
    }
    const { lines } = await source.read(path);
    const start = (startLine || 1) - 1;
    const end = start + linesThatFit(lines.slice(start), pageBytes);
    const next = end < lines.length ? `Read on with startLine ${end + 1}.` : 'That is the end.';
    return { output: `${defuse(lines.slice(start, end).join('\n'))}\n(${lines.length} lines in all. ${next})` };
  },
});
