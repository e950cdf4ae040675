import type { RunDetail } from '../../../contracts/browsing.ts';
import { counted } from '../../../contracts/collections.ts';
import type { AnswerClaim } from '../../../contracts/question.ts';
import { claimLabel } from '../../../reports/answer.ts';
import { formatCompact, formatNumber, formatUsd } from '../../../reports/text.ts';
import { actionStatusOf, describeCharge } from '../../../reports/wording.ts';
import type { Outline } from '../../api.ts';
import { Badge, Bar, Notes, Path, Prose, Section, Stat } from '../parts/basics.tsx';
import { bare, Quotes } from '../parts/code.tsx';
import { Outcomes } from '../parts/outcomes.tsx';
import { Phases } from '../parts/phases.tsx';
import { Timeline } from '../parts/timeline.tsx';
import { link } from '../route.ts';
import { describeCounts } from './coverage.tsx';
import { FindingRow } from './findings.tsx';
import type { Tab } from './tab.ts';

export function Overview({ name, isBundle, detail, outline, query, everyMs }: Tab) {
  const { status, reason, progress, working, actions } = detail;
  const isRunning = status === 'running';
  const gaps = isRunning ? [reason && 'Pausing: the agents at work finish first.', progress?.delay] : outline?.gaps;
  return (
    <div class="stack">
      {actions.map((action) => (
        <Offer key={action.id} name={name} action={action} isBundle={isBundle} />
      ))}
      {outline?.repositories && outline.waiting > 0 && (
        <a class="card offer is-requested" href={link(['runs', name, 'board'])}>
          <Badge word="waiting" />
          <b>{counted(outline.waiting, 'action')} to decide</b>
          <span class="button">See the board</span>
        </a>
      )}
      <Notes tone="caution" lines={gaps?.flatMap((gap) => gap || []) ?? []} />
      {outline && <Phases phases={outline.phases} detail={detail} />}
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
      {outline?.outcomes.map((list) => (
        <Outcomes key={list.title} name={name} list={list} everyMs={everyMs} />
      ))}
      {outline && !outline.repositories && (
        <Timeline name={name} phases={outline.phases} query={query} everyMs={everyMs} />
      )}
    </div>
  );
}

function Offer({ name, isBundle, action }: Pick<Tab, 'name' | 'isBundle'> & { action: RunDetail['actions'][number] }) {
  const status = actionStatusOf(action);
  const isYours = status === 'requested' && !isBundle;
  return (
    <a class={`card offer is-${status}`} href={link(['approvals', name, action.id])}>
      <Badge word={isYours ? 'needs your decision' : status} tone={status} />
      <b>{action.title}</b>
      <span class={isYours ? 'button primary' : 'button'}>{isYours ? 'Review' : 'Read'}</span>
    </a>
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
      {outline && !outline.repositories && (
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
  const { outcome, tone, summary, output, answer, notices, priorities, questions, passes } = outline;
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
      <Notes tone="plain" lines={[...passes, ...notices]} />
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
      <Quotes passages={claim.evidence.map(bare)} />
    </div>
  );
}
