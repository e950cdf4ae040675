import { randomBytes } from 'node:crypto';
import {
  ROOT_CONTEXT,
  type Span,
  type SpanContext,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { type AttemptObserver, type Observer, outcomeName } from '../../activities/observer.ts';
import type { FailureStep, ReplyStep } from '../../contracts/journal.ts';
import { version } from '../../contracts/package.ts';
import { sha256 } from '../../store/artifacts.ts';

/** Spans in OpenTelemetry's GenAI conventions: run, agent, call and tool. None holds a prompt, a reply or a path. */
export function startTracing(): { observer: Observer; close(): Promise<void> } {
  let chosen: SpanContext | undefined;
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'muster', 'service.version': version }))
      .merge(detectResources({ detectors: [envDetector] })),
    idGenerator: {
      generateTraceId: () => chosen?.traceId ?? randomBytes(16).toString('hex'),
      generateSpanId: () => chosen?.spanId ?? randomBytes(8).toString('hex'),
    },
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
  });
  const tracer = provider.getTracer('muster', version);

  const observer: Observer = {
    attemptBegan({ run, nonce, epoch }, { agent, role }) {
      const attributes = {
        'gen_ai.operation.name': 'invoke_agent',
        'gen_ai.agent.name': role,
        'gen_ai.agent.id': agent,
        'gen_ai.conversation.id': `${run}/${agent}`,
        'muster.run': run,
      };
      const parent = trace.setSpanContext(ROOT_CONTEXT, rootOf(nonce, epoch));
      return traceAttempt(tracer, tracer.startSpan(`invoke_agent ${role}`, { attributes }, parent));
    },
    runEnded({ run, nonce, createdAt, request: { playbook } }, epoch, status) {
      const attributes = {
        'gen_ai.operation.name': 'invoke_workflow',
        'gen_ai.workflow.name': playbook.name,
        'muster.run': run,
        'muster.status': status,
      };
      chosen = rootOf(nonce, epoch);
      const options = { attributes, root: true, startTime: new Date(createdAt) };
      const span = tracer.startSpan(`invoke_workflow ${playbook.name}`, options);
      chosen = undefined;
      end(span, status === 'failed' ? status : undefined);
    },
  };
  return { observer, close: () => provider.shutdown() };
}

/** Every worker derives the same ids, so a run's spans make one trace with nothing passed between them. */
function rootOf(nonce: string, epoch: number): SpanContext {
  const hash = sha256(`${nonce} ${epoch}`);
  return { traceId: hash.slice(0, 32), spanId: hash.slice(32, 48), traceFlags: 1, isRemote: true };
}

function traceAttempt(tracer: Tracer, agent: Span): AttemptObserver {
  const parent = trace.setSpan(ROOT_CONTEXT, agent);
  let call: Span | undefined;
  // An agent does one thing at a time, so a tool began when the step before it ended.
  let lastStepAt = new Date();
  return {
    step(step, model) {
      if (step.type === 'claim') {
        const attributes = {
          'gen_ai.operation.name': 'chat',
          'gen_ai.provider.name': model.provider,
          'gen_ai.request.model': model.name,
          'gen_ai.request.max_tokens': step.maxOutputTokens,
        };
        call = tracer.startSpan(`chat ${model.name}`, { kind: SpanKind.CLIENT, attributes }, parent);
      } else if (call && (step.type === 'reply' || step.type === 'failure')) {
        endCall(call, step);
        call = undefined;
      } else if (step.type === 'tool') {
        const name = step.error === 'unknown_tool' ? 'unknown' : step.name;
        const attributes = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name };
        end(tracer.startSpan(`execute_tool ${name}`, { attributes, startTime: lastStepAt }, parent), step.error);
      }
      lastStepAt = new Date();
    },
    end(outcome) {
      const name = outcomeName(outcome);
      if (call) end(call, name);
      end(agent.setAttribute('muster.outcome', name), name === 'failed' ? name : undefined);
    },
  };
}

function endCall(span: Span, answer: ReplyStep | FailureStep): void {
  if (answer.type === 'reply' && answer.reusedFrom) span.setAttribute('muster.reused_from', answer.reusedFrom);
  else if (answer.type === 'reply') {
    span.setAttributes({
      'gen_ai.response.finish_reasons': [answer.end],
      'gen_ai.usage.input_tokens': answer.usage.inputTokens,
      'gen_ai.usage.cache_read.input_tokens': answer.usage.cachedInputTokens,
      'gen_ai.usage.output_tokens': answer.usage.outputTokens,
    });
  }
  end(span, answer.type === 'failure' ? answer.kind : undefined);
}

function end(span: Span, error: string | undefined): void {
  if (error) span.setAttribute('error.type', error).setStatus({ code: SpanStatusCode.ERROR });
  span.end();
}
