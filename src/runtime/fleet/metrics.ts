import type { MetricMeter } from '@temporalio/common';
import { type Observer, outcomeName } from '../../activities/observer.ts';

/** Muster's own metrics, which Temporal's Prometheus endpoint serves beside the SDK's. No label names a run. */
export function metricsObserver(meter: MetricMeter): Observer {
  const calls = meter.createCounter('muster_model_calls', undefined, 'Model calls, by how they ended');
  const tokens = meter.createCounter('muster_tokens', undefined, 'Tokens that were paid for');
  const cost = meter.createCounter('muster_cost_microdollars', undefined, 'The cost of calls whose price is known');
  const callTime = meter.createHistogram('muster_model_call_duration', 'int', 'ms', 'The time of answered calls');
  const tools = meter.createCounter('muster_tool_calls', undefined, 'Tool calls, by their error if any');
  const attempts = meter.createCounter('muster_attempts', undefined, "Agents' attempts, by how they ended");
  const active = meter.createGauge('muster_agents_active', 'int', undefined, 'Agents at work');
  const runs = meter.createCounter('muster_runs', undefined, 'Runs that ended on this worker');
  let atWork = 0;

  return {
    attemptBegan(_, { role }) {
      active.set(++atWork);
      return {
        step(step, { name: model }) {
          if (step.type === 'failure') calls.add(1, { model, role, outcome: step.kind });
          // A model can make up any name, and each would be a new series.
          if (step.type === 'tool') {
            tools.add(1, { tool: step.error === 'unknown_tool' ? 'unknown' : step.name, outcome: step.error ?? 'ok' });
          }
          if (step.type !== 'reply') return;
          calls.add(1, { model, role, outcome: step.reusedFrom ? 'reused' : 'answered' });
          if (step.reusedFrom) return;
          tokens.add(step.usage.inputTokens, { model, type: 'input' });
          tokens.add(step.usage.outputTokens, { model, type: 'output' });
          cost.add(Math.round(1e6 * (step.usage.costUsd ?? 0)), { model });
          callTime.record(Math.max(0, step.durationMs), { model });
        },
        end(outcome) {
          active.set(--atWork);
          attempts.add(1, { role, outcome: outcomeName(outcome) });
        },
      };
    },
    runEnded: ({ request }, _, status) => runs.add(1, { kind: request.playbook.kind, status }),
  };
}
