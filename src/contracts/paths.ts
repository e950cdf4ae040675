// What is said of a path by its text alone. The console's page imports it too.

/** The name of the file or folder itself, on any system. */
export function lastNameIn(path: string): string {
  return path.replace(/.*[\\/]/s, '');
}

/** The glob that matches this path, and no other. */
export function globFor(path: string): string {
  return `/${path.replace(/[[\]{}()?!+@|$^"]|\.(?=\.)|(?<=\.)\./g, '\\$&').replaceAll('*', '[*]')}`;
}
