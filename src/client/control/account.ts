import { userInfo } from 'node:os';

export function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    return 'unnamed'; // A container's user may have no entry.
  }
}
