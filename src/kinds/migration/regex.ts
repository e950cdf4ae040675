/** Matches any of these, as a whole word. */
export function regexForNames(names: string[]): string {
  const either = names.length === 1 ? escapeRegex(names[0] ?? '') : `(?:${names.map(escapeRegex).join('|')})`;
  return `(?<![\\w$])${either}(?![\\w$])`;
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
