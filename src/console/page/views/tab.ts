import type { RunDetail } from '../../../contracts/browsing.ts';
import type { Outline } from '../../api.ts';
import type { Route } from '../route.ts';

/** What every tab of a run is given. */
export interface Tab {
  /** The run's id, or the name of an open bundle. */
  name: string;
  isBundle: boolean;
  detail: RunDetail;
  outline: Outline | undefined;
  /** What the address names after the tab, such as a finding. */
  item: string | undefined;
  query: Route['query'];
  /** How often to load again. Absent unless the run is running. */
  everyMs: number | undefined;
}
