import { useState } from 'preact/hooks';
import type { OutcomePage, Outline } from '../../api.ts';
import { useLoaded } from '../server.ts';
import { Await, Badge, Prose, Section, WebLink } from './basics.tsx';
import { bare, Quotes } from './code.tsx';
import { Pager } from './filters.tsx';

interface Props {
  name: string;
  list: Outline['outcomes'][number];
  everyMs: number | undefined;
}

/** One of the report's lists of outcomes, such as its alerts or its pull requests. */
export function Outcomes({ name, list: { title, tally }, everyMs }: Props) {
  const [offset, turn] = useState(0);
  const loaded = useLoaded<OutcomePage>(['runs', name, 'outcomes'], { list: title, offset }, everyMs && everyMs * 3);
  return (
    <Section title={title} aside={<span class="quiet">{tally}</span>}>
      <Await loaded={loaded}>
        {(page) => (
          <div class="stack">
            {page.items.map(({ word, tone, subject, reason, quotes }) => (
              <div class="outcome">
                <Badge word={word} tone={tone} />
                <div class="what">
                  <WebLink url={subject}>
                    <b>{subject}</b>
                  </WebLink>
                  <Prose text={reason} />
                  <Quotes passages={quotes.map(bare)} />
                </div>
              </div>
            ))}
            <Pager page={page} turn={turn} />
          </div>
        )}
      </Await>
    </Section>
  );
}
