import { audit } from './audit/index.ts';
import { campaignOver } from './campaign/index.ts';
import { workflow } from './custom/index.ts';
import type { Kind } from './kind.ts';
import { migration } from './migration/index.ts';
import { question } from './question/index.ts';

/** The one table of kinds, by the name that runs store. */
export const kinds = {
  audit,
  migration,
  question,
  workflow,
  campaign: campaignOver({ audit, migration }),
} satisfies Record<string, Kind>;
