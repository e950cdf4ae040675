import { onTestFinished } from 'vitest';
import { CommandRunner } from '../../../src/workspace/commands/runner.ts';
import { Draft } from '../../../src/workspace/editing/draft.ts';
import { draftOf } from '../editing/support.ts';
import { snapshotOf, storageAt } from '../support.ts';

export const never = new AbortController().signal;

export async function runnerOf(files, settings = {}) {
  const made = await draftOf(files);
  const another = (more = {}) => runnerOn(made, { ...settings, ...more });
  return { ...made, ...another(), another };
}

/** On HEAD of a repository or of a folder in one, as a migration has it. */
export async function runnerAtHead(path: string, settings = {}, storage = storageAt()) {
  const made = await snapshotOf(path, { committedOnly: true }, storage);
  const draftWith = (changes) => Draft.of(storage.store, made.snapshot, changes);
  return { ...made, ...runnerOn(made, settings), draftWith };
}

function runnerOn({ storage, snapshot }, settings) {
  const options = { id: 'run', env: {}, timeoutMs: 60_000, sandbox: true, ...settings };
  const runner = new CommandRunner(storage, snapshot, options);
  onTestFinished(() => runner.dispose());
  const run = (command, more = {}) => runner.run(command, { changes: {}, setUpWith: {}, signal: never, ...more });
  return { runner, run };
}
