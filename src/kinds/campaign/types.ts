import type { Manifest, RunPlaybook } from '../../contracts/manifest.ts';
import type { Remote } from '../../workspace/git/clones.ts';

export interface CampaignRepository {
  name: string;
  /** A folder, as it is; or a remote, which is cloned. */
  source: string | Remote;
  after: string[];
  /** What its launch is given beside the campaign's options. */
  options: Record<string, unknown>;
}

/** The campaign's file, as the launch has read it. */
export interface CampaignPlaybook extends RunPlaybook {
  kind: 'campaign';
  each: RunPlaybook;
  /** Each comes after those that it waits for. */
  repositories: CampaignRepository[];
  /** What the launch of every run is given. */
  options: Record<string, unknown>;
}

export function campaignOf({ request }: Pick<Manifest, 'request'>): CampaignPlaybook {
  return request.playbook as CampaignPlaybook;
}

export function describeSource({ source }: CampaignRepository): string {
  return typeof source === 'string' ? source : source.address;
}
