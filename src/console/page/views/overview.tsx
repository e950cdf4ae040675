import type { RunDetail } from '../../../contracts/browsing.ts';
import { counted } from '../../../contracts/collections.ts';
import type { AnswerClaim } from '../../../contracts/question.ts';
import { claimLabel } from '../../../reports/answer.ts';
import { excerptLines } from '../../../reports/excerpt.ts';
import { capitalize, formatCompact, formatNumber, formatUsd } from '../../../reports/text.ts';
import { actionStatusOf, describeCharge } from '../../../reports/wording.ts';
import type { Outline } from '../../api.ts';
import { Badge, Bar, Notes, Path, Prose, Section, Stat } from '../parts/basics.tsx';
import { Quote } from '../parts/code.tsx';
import { Timeline } from '../parts/timeline.tsx';
import { link } from '../route.ts';
import { describeCounts } from './coverage.tsx';
import { FindingRow } from './findings.tsx';
import type { Tab } from './tab.ts';

export function Overview({ name, detail, outline, query, everyMs }: Tab) {
  const { status, reason, progress, working, actions } = detail;
  const isRunning = status === 'running';
  const gaps = isRunning ? [reason && 'Pausing: the agents at work finish first.', progress?.delay] : outline?.gaps;
  return (
    <div class="stack">
      {actions.map((action) => (
        <Offer key={action.id} name={name} action={action} />
      ))}
      <Notes tone="caution" lines={gaps?.flatMap((gap) => gap || []) ?? []} />
      <Phases detail={detail} />
      <Figures detail={detail} outline={outline} />
      {working.length > 0 && (
        <Section
          title="At work now"
          aside={<span class="quiet">{counted(progress?.active.length ?? 0, 'agent')}</span>}
        >
          <div class="working">
            {working.map(({ agent, role, unit, doing }) => (
              <a key={agent} href={link(['runs', name, 'about'], { id: agent })}>
                <Badge word={role} tone="running" />
                <Path path={unit} />
                <span class="quiet small">{doing}</span>
              </a>
            ))}
          </div>
        </Section>
      )}
      {outline && outline.status !== 'running' && <Result name={name} outline={outline} />}
      <Timeline name={name} detail={detail} query={query} everyMs={everyMs} />
    </div>
  );
}

function Offer({ name, action }: { name: string; action: RunDetail['actions'][number] }) {
  const status = actionStatusOf(action);
  return (
    <a class={`card offer is-${status}`} href={link(['approvals', name, action.id])}>
      <Badge word={status === 'requested' ? 'needs your decision' : status} tone={status} />
      <b>{action.title}</b>
      <span class={status === 'requested' ? 'button primary' : 'button'}>Review</span>
    </a>
  );
}

function Phases({ detail: { phases, progress, status } }: { detail: RunDetail }) {
  return (
    <ol class="phases" aria-label="Phases">
      {phases.map(({ name, agents }) => {
        const now = progress?.phase === name ? progress : undefined;
        const { done = 1, failed = 0, total = 1 } = now ?? {};
        const count = now?.total
          ? `${formatNumber(done)} of ${formatNumber(total)}`
          : agents > 0 && counted(agents, 'agent');
        return (
          <li key={name} aria-current={now && 'step'}>
            <Bar
              parts={
                total === 0
                  ? [[status, 1]]
                  : [
                      [now ? status : 'past', done - failed],
                      ['failed', failed],
                      ['rest', total - done],
                    ]
              }
            />
            <b>{capitalize(name)}</b> <span class="quiet small">{count}</span>
          </li>
        );
      })}
    </ol>
  );
}

function Figures({ detail, outline }: Pick<Tab, 'detail' | 'outline'>) {
  const { budget, tokens, costUsd, charged, models } = detail;
  const { calls = 0, reusedCalls = 0 } = outline?.usage ?? {};
  return (
    <div class="stats">
      {outline &&
        (detail.words.findings === 'always' || (detail.words.findings === 'if any' && outline.findings > 0)) && (
          <Stat label={models.length > 0 ? 'Findings' : 'Candidates'} value={formatNumber(outline.findings)}>
            <Bar parts={outline.severities} />
            <span class="quiet small">{describeCounts(outline.severities)}</span>
          </Stat>
        )}
      {outline && (
        <Stat label="Files" value={formatNumber(outline.coverage.files)}>
          <Bar parts={outline.coverage.counts.toReversed()} />
          <span class="quiet small">{describeCounts(outline.coverage.counts)}</span>
          <span class="quiet small">In scope: {outline.scope}</span>
        </Stat>
      )}
      <Stat label="Tokens" value={formatCompact(tokens)}>
        <Meter spent={charged?.tokens ?? tokens} ceiling={budget.tokens} format={formatCompact} />
      </Stat>
      <Stat label="Cost" value={costUsd === null ? 'Unknown' : formatUsd(costUsd)}>
        <Meter spent={charged?.usd ?? costUsd ?? 0} ceiling={budget.usd} format={formatUsd} />
        {charged && <span class="quiet small">{describeCharge(charged)}</span>}
      </Stat>
      <Stat label="Model calls" value={formatNumber(calls)}>
        <Bar
          parts={[
            ['past', calls],
            ['good', reusedCalls],
          ]}
        />
        <span class="quiet small">
          {reusedCalls > 0 ? `and ${formatNumber(reusedCalls)} reused for free` : 'None reused from earlier runs'}
        </span>
      </Stat>
    </div>
  );
}

function Meter({ spent, ceiling, format }: { spent: number; ceiling?: number; format(amount: number): string }) {
  const percent = ceiling ? Math.round((100 * spent) / ceiling) : 0;
  return (
    <>
      <Bar
        parts={[
          [percent < 85 ? 'running' : 'caution', percent],
          ['rest', 100 - percent],
        ]}
      />
      <span class="quiet small">{ceiling ? `${percent}% of a budget of ${format(ceiling)}` : 'No ceiling'}</span>
    </>
  );
}

function Result({ name, outline }: { name: string; outline: Outline }) {
  const { outcome, tone, summary, output, answer, notices, priorities, questions } = outline;
  return (
    <section class="card stack">
      <h2 class={tone === 'caution' ? '' : `tinted is-${tone}`}>{outcome || 'Result'}</h2>
      {answer && (
        <h3>
          <Prose text={answer.question} />
        </h3>
      )}
      {summary && <Prose text={summary} />}
      {answer?.claims.map((claim) => (
        <Claim key={claim.text} claim={claim} />
      ))}
      {output && <pre>{output}</pre>}
      <Notes tone="plain" lines={notices} />
      {priorities.length > 0 && (
        <div>
          <h3>Fix first</h3>
          <div class="rows boxed">
            {priorities.map((line) => (
              <FindingRow key={line.id} line={line} href={link(['runs', name, 'findings', line.id])} />
            ))}
          </div>
        </div>
      )}
      {questions.length > 0 && (
        <div>
          <h3>Open questions</h3>
          <Notes tone="plain" lines={questions} />
        </div>
      )}
    </section>
  );
}

function Claim({ claim }: { claim: AnswerClaim }) {
  return (
    <div class="stack">
      <p>
        <b>{claimLabel(claim)}:</b> <Prose text={claim.text} />
      </p>
      {claim.evidence.map((evidence) => (
        <Quote
          key={`${evidence.path} ${evidence.startLine}`}
          passage={{ evidence, firstLine: evidence.startLine, lines: excerptLines(evidence).map(({ text }) => text) }}
        />
      ))}
    </div>
  );
}
