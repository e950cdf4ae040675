import { isCancellation } from '@temporalio/workflow';
import type { RunState } from '../contracts/protocol/run-state.ts';
import { describeFailure, onHost } from './activities.ts';
import { countSignature, whyRefused } from './decisions.ts';

/**
 * Has the host verify each signed decision that waits, in the order in which they came. One stays in the state until it
 * is counted, so it crosses continue-as-new, and two callers at once count it once.
 */
export async function checkSignatures(state: RunState): Promise<void> {
  for (let next = state.unchecked?.[0]; next; next = state.unchecked?.[0]) {
    const { record, signed } = next;
    const refused = whyRefused(state, record, signed);
    const verdict = refused
      ? { refused }
      : await onHost(state)
          .checkSignature({ run: state.run, nonce: state.nonce }, signed)
          .catch((error) => {
            if (isCancellation(error)) throw error;
            return { refused: `The signature could not be checked. ${describeFailure(error)}` };
          });
    if (state.unchecked?.[0] !== next) continue;
    state.unchecked.shift();
    countSignature(state, record, signed, verdict);
  }
}
