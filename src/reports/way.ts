import { uniqueBy } from '../contracts/collections.ts';
import type { Evidence, Finding, Quoted } from '../contracts/findings.ts';
import { describeSpan, overlaps } from '../findings/spans.ts';
import { sitesOf } from './details.ts';

const STEPS = { source: 'the input enters', guard: 'a guard', sink: 'the input is used', anchor: 'the flaw' };

/** A finding's quotes and its verifier's, each in one part. `way` is empty unless something before the flaw was quoted. */
export function partsOf(finding: Finding): Record<'way' | 'quotes' | 'sites' | 'byVerifier', Quoted[]> {
  const { evidence, verdict, basis } = finding;
  const [anchor, ...others] = evidence;
  const traced = verdict?.verdict === 'confirmed' ? verdict.evidence : [];
  const steps = uniqueBy([...traced, ...others], describeSpan).filter((step) => !anchor || !overlaps(anchor, step));
  const sites = sitesOf(finding);
  if (!anchor || steps.length === 0 || (basis !== 'traced' && !steps.some(({ role }) => role === 'source')))
    return { way: [], quotes: evidence, sites, byVerifier: verdict?.evidence ?? [] };
  const rank = ({ role }: Evidence) => (role === 'source' ? 0 : role === 'sink' ? 3 : role === 'anchor' ? 2 : 1);
  const way = [
    ...steps.map((step) => ({ ...step, role: step.role === 'anchor' ? undefined : step.role })),
    { ...anchor, role: 'anchor' as const },
  ]
    .sort((a, b) => rank(a) - rank(b))
    .map((step) => ({ ...step, role: step.role ? STEPS[step.role] : 'on the way' }));
  return { way, quotes: [], sites, byVerifier: traced.length > 0 ? [] : (verdict?.evidence ?? []) };
}
