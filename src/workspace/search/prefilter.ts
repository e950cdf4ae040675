// From a JavaScript expression to one for ripgrep, over UTF-8 bytes, that matches the same lines and maybe more.

import { type AST, RegExpParser } from '@eslint-community/regexpp';

export const EVERY_LINE = '';
/** A UTF-16 unit outside ASCII is two or three bytes, or half of four. */
const WIDE_UNIT = '[\\x80-\\xff]{2,3}';
const NOTHING = '\\b\\B';
/** Ripgrep writes each repetition out. */
const MAX_REPEATS = 64;
const ASCII = Array.from({ length: 128 }, (_, code) => code).filter((code) => code !== 10);

export function prefilterOf({ source, ignoreCase, unicode }: RegExp): string {
  if (unicode) return EVERY_LINE;
  const either = (alternatives: AST.Alternative[]) =>
    alternatives.map(({ elements }) => elements.map(translate).join('')).join('|');

  function translate(node: AST.Element): string {
    switch (node.type) {
      case 'Group':
        return node.modifiers ? '.*' : `(?:${either(node.alternatives)})`;
      case 'CapturingGroup':
        return `(?:${either(node.alternatives)})`;
      case 'Quantifier': {
        const most = node.max > MAX_REPEATS ? '' : node.max;
        return `(?:${translate(node.element)}){${Math.min(node.min, MAX_REPEATS)},${most}}`;
      }
      case 'Assertion':
        return 'alternatives' in node ? '' : node.raw;
      case 'Backreference':
        return '.*';
      case 'Character':
        return character(node.value, ignoreCase);
      default:
        return oneOf(new RegExp(node.raw, ignoreCase ? 'i' : ''), !staysInAscii(node));
    }
  }

  return either(new RegExpParser().parsePattern(source).alternatives);
}

function character(code: number, ignoreCase: boolean): string {
  const text = String.fromCharCode(code);
  if (code < 128) return oneOf(new RegExp(hex(code), ignoreCase ? 'i' : ''), false);
  const hasOtherCase = ignoreCase && (text.toUpperCase() !== text || text.toLowerCase() !== text);
  return hasOtherCase || !text.isWellFormed() ? WIDE_UNIT : [...Buffer.from(text)].map(hex).join('');
}

/** JavaScript itself says which ASCII characters belong. */
function oneOf(set: RegExp, hasWide: boolean): string {
  const members = ASCII.filter((code) => set.test(String.fromCharCode(code)));
  const options = [...(members.length > 0 ? [`[${members.map(hex).join('')}]`] : []), ...(hasWide ? [WIDE_UNIT] : [])];
  return `(?:${options.join('|') || NOTHING})`;
}

function staysInAscii(node: AST.Node): boolean {
  if (node.type === 'Character') return node.value < 128;
  if (node.type === 'CharacterClassRange') return node.max.value < 128;
  if (node.type === 'CharacterSet') return (node.kind === 'digit' || node.kind === 'word') && !node.negate;
  return node.type === 'CharacterClass' && !node.negate && node.elements.every(staysInAscii);
}

function hex(byte: number): string {
  return `\\x${byte.toString(16).padStart(2, '0')}`;
}
