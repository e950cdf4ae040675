import { homedir } from 'node:os';

/** For a path that no shell has read. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => homedir());
}
