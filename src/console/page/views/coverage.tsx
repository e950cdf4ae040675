import type { Region } from '../../../contracts/browsing.ts';
import { counted } from '../../../contracts/collections.ts';
import { formatNumber } from '../../../reports/text.ts';
import { isGap } from '../../../reports/wording.ts';
import type { CoverageView } from '../../api.ts';
import { Await, Badge, Path, Prose, Section } from '../parts/basics.tsx';
import { Choice, Pager, Search } from '../parts/filters.tsx';
import { link } from '../route.ts';
import { useLoaded } from '../server.ts';
import type { Tab } from './tab.ts';

/** A larger folder is drawn to scale, with at least one square for each status in it. */
const MAX_SQUARES = 60;

export function Coverage({ name, query, everyMs }: Tab) {
  const coverage = useLoaded<CoverageView>(['runs', name, 'coverage'], query, everyMs);
  const linkTo = (folder: string, isWhole = true) =>
    link(['runs', name, 'coverage'], { folder, flat: isWhole ? '' : 1 });
  return (
    <Await loaded={coverage}>
      {({ whole, regions, files }) => (
        <div class="stack">
          <section class="card">
            <header>
              <Crumbs region={whole} linkTo={linkTo} />
              <span class="tags">
                {whole.counts.map(([status, count]) => (
                  <Badge key={status} word={`${formatNumber(count)} ${status}`} tone={status} />
                ))}
              </span>
            </header>
            <div class="map">
              {regions.items.map((region) => (
                <Tile key={region.folder} region={region} href={linkTo(region.folder, region.isWhole)} />
              ))}
            </div>
            {regions.total > regions.limit && (
              <p class="quiet">
                Of {counted(regions.total, 'folder')}, these have the most gaps. The list has every file.
              </p>
            )}
          </section>
          <Section
            title="Files, gaps first"
            aside={
              <div class="filters">
                <Search label="Search paths" query={query} />
                <Choice name="status" all="Any status" options={whole.counts} query={query} />
              </div>
            }
          >
            <div class="rows boxed">
              {files.items.map(({ path, status, reason }) => (
                <a key={path} class="file-row" href={link(['runs', name, 'about'], { id: path })}>
                  <Badge word={status} />
                  <Path path={path} />
                  <span class="quiet small">
                    <Prose text={reason} />
                  </span>
                </a>
              ))}
              {files.total === 0 && <p class="empty">No file matches.</p>}
            </div>
            <Pager page={files} />
          </Section>
        </div>
      )}
    </Await>
  );
}

export function describeCounts(counts: [word: string, count: number][]): string {
  return counts.map(([word, count]) => `${formatNumber(count)}\u00a0${word}`).join(', ') || 'None';
}

function Crumbs({ region: { folder, isWhole }, linkTo }: { region: Region; linkTo(folder: string): string }) {
  const names = folder.split('/').slice(0, -1);
  return (
    <h2 class="crumbs">
      <a href={linkTo('')}>All files</a>
      {names.map((name, index) => (
        <a href={linkTo(`${names.slice(0, index + 1).join('/')}/`)}>{name}</a>
      ))}
      {!isWhole && <a href={location.hash}>without subfolders</a>}
    </h2>
  );
}

function Tile({ region: { folder, isWhole, files, gaps, counts }, href }: { region: Region; href: string }) {
  const scale = Math.min(1, MAX_SQUARES / files);
  const squares = counts.flatMap(([status, count]) => Array(Math.max(1, Math.round(count * scale))).fill(status));
  const [worst] = counts.find(([status]) => isGap(status)) ?? [];
  return (
    <a class={worst ? `tile has-gaps is-${worst}` : 'tile'} href={href} title={describeCounts(counts)}>
      <Path path={`${folder || './'}${isWhole ? '' : '*'}`} />
      <span class="squares" aria-hidden="true">
        {squares.map((status) => (
          <i class={`is-${status}`} />
        ))}
      </span>
      <span class="quiet small">
        {counted(files, 'file')}
        {gaps > 0 && <b class="tinted"> · {counted(gaps, 'gap')}</b>}
      </span>
    </a>
  );
}
