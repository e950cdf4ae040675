// An argument needs no brackets, but may once a fix has put it beside an operator.

/** The loosest first. Most count only between spaces, which tells `a < b` from `List<T>`. */
const LEVELS = [
  /^lambda\b|^yield\b| (?:if|\?|=>|:?=) /,
  / (?:or|\|\||\?\?) /,
  / (?:and|&&) /,
  /(?:^| )not (?!in )/,
  / (?:[=!]==?|[<>]=?|in|is|instanceof|as) /,
  / (?:[|^&]|<<|>>>?) /,
  /[\w)\]"] ?[+-] ?[\w(["]/,
  /[\w)\]"] ?(?:\*\*?|\/\/?|%) ?[\w(["]/,
  /^(?:[!~-]|await |typeof )/,
];
const MEMBER = LEVELS.length;
/** Here `a op (b op c)` is `a op b op c`. */
const ASSOCIATIVE = [1, 2];

/** `code` is an expression without what its brackets and strings hold. `before` and `after` will stand beside it. */
export function needsBrackets(code: string, before: string, after: string): boolean {
  const own = levelOf(code.replace(/\s+/g, ' '));
  if (own < 0) return false;
  const left = /(?:^| )(?:is not|[a-z]+|[^\w\s,;()[\]{}]+) $|[!~-]$/.exec(before)?.[0].trim() ?? '';
  const right = /^ (?:not in|[a-z]+|[^\w\s,;()[\]{}]+) /.exec(after)?.[0] ?? '';
  const isPrefix = /^(?:[!~]|not|await|typeof)$/.test(left) || before.endsWith('-');
  const neighbours = [
    isPrefix ? levelOf(`${left} a`) : levelOf(`a ${left} a`.replace(' is not ', ' is ')),
    /^[.[(]/.test(after) ? MEMBER : levelOf(`a${right}a`),
  ];
  // What follows `=` or `=>` is whole, whatever it holds.
  return neighbours.some((level) => level > own || (level === own && level > 0 && !ASSOCIATIVE.includes(level)));
}

function levelOf(code: string): number {
  return LEVELS.findIndex((operator) => operator.test(code));
}
