import { counted } from '../../contracts/collections.ts';
import type { Report } from '../../contracts/report.ts';
import { describePullRequests, describeRuns } from '../../reports/outcomes.ts';
import { describeFindings } from '../../reports/wording.ts';
import { type Kind, kindNamed } from '../kind.ts';
import { campaignActivities } from './activities.ts';
import { type CampaignOptions, campaignLaunch } from './launch.ts';
import { rollUp } from './roll-up.ts';
import { campaignOf } from './types.ts';

/** Runs of one of these kinds, over many repositories. It has no agents of its own. */
export function campaignOver(kinds: Record<string, Kind>): Kind<CampaignOptions> {
  return {
    name: 'campaign',
    launch: campaignLaunch,
    roles: {},
    activities: campaignActivities,
    // It asks for none itself, but its host clones the repositories and carries out its runs' actions.
    effects: [],
    assess({ manifest }) {
      const { each, repositories } = campaignOf(manifest);
      return {
        files: [],
        summary: `The ${each.name} ${each.kind}, over ${counted(repositories.length, 'repository', 'repositories')}.`,
      };
    },
    rollUp: (own, record, state) =>
      rollUp(kindNamed({ kinds }, campaignOf(record.manifest).each.kind), own, record, state),
    wording: {
      findings: 'if any',
      modelBenefit: 'do what rules cannot',
      outcome,
      doneWhen: () => ['The run of every repository is complete.'],
    },
  };
}

function outcome(report: Report): string {
  const { runs = [], checks, pullRequests } = report;
  return [
    describeRuns(runs),
    ...(checks.length > 0 ? [describeFindings(report)] : []),
    ...(pullRequests ? [describePullRequests(pullRequests)] : []),
  ].join(' ');
}
