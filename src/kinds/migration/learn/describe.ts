import { oneLine } from '../../../agents/prompt.ts';
import type { Rewrite } from '../../../contracts/playbook.ts';

export function describeRewrite({ pattern, regex, fix }: Rewrite): string {
  const from = regex === undefined ? `\`${oneLine(String(pattern), 200)}\`` : `/${oneLine(regex, 200)}/`;
  return `${from} → ${fix === '' ? 'nothing' : `\`${oneLine(String(fix), 200)}\``}`;
}
