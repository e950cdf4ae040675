import type { Page } from '../../../contracts/browsing.ts';
import type { Fix } from '../../../contracts/report.ts';
import type { ProofView } from '../../../contracts/workings.ts';
import { outcomeOfFix } from '../../../reports/outcomes.ts';
import { capitalize } from '../../../reports/text.ts';
import { Await, Badge, Notes, Prose } from '../parts/basics.tsx';
import { Diff } from '../parts/diff.tsx';
import { Pager } from '../parts/filters.tsx';
import { useShown } from '../parts/shown.ts';
import { link } from '../route.ts';
import { useLoaded } from '../server.ts';
import type { Tab } from './tab.ts';

/** What became of each finding, and the proof of its fix. */
export function Fixes({ name, item, query, everyMs }: Tab) {
  const list = useLoaded<Page<Fix>>(['runs', name, 'fixes'], query, everyMs);
  const linkTo = (...id: string[]) => link(['runs', name, 'fixes', ...id], query);
  const shown = useShown(list, ({ finding }) => finding, { item, query }, linkTo);
  return (
    <div class={item ? 'split has-item' : 'split'}>
      <div class="card rows index">
        <Await loaded={list}>
          {(page) => (
            <>
              {page.items.map((fix) => (
                <FixRow key={fix.finding} fix={fix} href={linkTo(fix.finding)} isShown={fix.finding === shown} />
              ))}
              <Pager page={page} />
            </>
          )}
        </Await>
      </div>
      {shown && (
        <div class="item stack">
          <a class="back" href={linkTo()}>
            ← All fixes
          </a>
          <Proof key={shown} name={name} id={shown} everyMs={everyMs} />
        </div>
      )}
    </div>
  );
}

export function FixRow({ fix, href, isShown }: { fix: Fix; href: string; isShown?: boolean }) {
  const { word, tone } = outcomeOfFix(fix);
  return (
    <a class="finding-row" href={href} aria-current={isShown}>
      <Badge word={word} tone={tone} />
      <span class="what">
        <b>{fix.title}</b>
        <span class="quiet small">
          <Prose text={[fix.severity, fix.owners?.join(' '), fix.test ?? fix.reason].filter(Boolean).join(' · ')} />
        </span>
      </span>
    </a>
  );
}

function Proof({ name, id, everyMs }: Pick<Tab, 'name' | 'everyMs'> & { id: string }) {
  const loaded = useLoaded<ProofView>(['runs', name, 'fixes', id], {}, everyMs && everyMs * 3);
  return (
    <Await loaded={loaded}>
      {(proof) => (
        <>
          <article class="card stack">
            <div>
              <h2 class="large">{proof.title}</h2>
              <p class="tags quiet small">
                <Badge word={proof.severity} /> {proof.finding}
              </p>
            </div>
            <Notes
              tone={outcomeOfFix(proof).tone}
              lines={[`${capitalize(outcomeOfFix(proof).word)}: ${proof.reason}`]}
            />
            <Steps proof={proof} />
            <p class="tags small">
              {proof.agents.map((agent) => (
                <a key={agent} href={link(['runs', name, 'about'], { id: agent })}>
                  {agent}
                </a>
              ))}
            </p>
          </article>
          {proof.files.map((file) => (
            <Diff key={file.path} file={file} folds={false} />
          ))}
        </>
      )}
    </Await>
  );
}

/** Only those that were taken. */
function Steps({ proof: { failure, verdict } }: { proof: ProofView }) {
  return (
    <ol class="chain">
      {failure !== undefined && (
        <>
          <li>
            <b>On the untouched source, the test fails by an assertion</b>
            <pre>{failure}</pre>
          </li>
          <li>
            <b>With the patch it passes, and so do the tests that passed before</b>
          </li>
        </>
      )}
      {verdict && (
        <li>
          <b>{VERDICTS[verdict.verdict]}</b>
          <Prose text={verdict.reason} />
        </li>
      )}
    </ol>
  );
}

const VERDICTS: Record<string, string> = {
  confirmed: 'A fresh verifier found no way around it',
  refuted: 'A fresh verifier found a way around it',
  unsure: 'A fresh verifier is unsure',
};
