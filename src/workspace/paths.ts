import { sep } from 'node:path';

/** Whether a path is the folder or lies in it, by their text alone. */
export function isWithin(path: string, folder: string): boolean {
  return `${path}${sep}`.startsWith(folder.endsWith(sep) ? folder : `${folder}${sep}`);
}

/** The folders that hold a path, from the top down. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Each once, and none that lies within another. */
export function outermost(all: string[]): string[] {
  const paths = [...new Set(all)];
  return paths.filter((path) => !paths.some((other) => other !== path && isWithin(path, other)));
}
