import { onTestFinished } from 'vitest';
import { CommandRunner } from '../../../src/workspace/commands/runner.ts';
import { draftOf } from '../editing/support.ts';

export const never = new AbortController().signal;

export async function runnerOf(files, settings = {}) {
  const made = await draftOf(files);
  const another = () => {
    const options = { id: 'run', env: {}, timeoutMs: 60_000, sandbox: true, ...settings };
    const runner = new CommandRunner(made.storage, made.snapshot, options);
    onTestFinished(() => runner.dispose());
    const run = (command, more = {}) => runner.run(command, { changes: {}, setUpWith: {}, signal: never, ...more });
    return { runner, run };
  };
  return { ...made, ...another(), another };
}
