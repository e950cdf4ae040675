// What Muster asks of a host of repositories. It has no way to merge, and none to reopen.

import { z } from 'zod';

export type ForgeName = 'github' | 'gitlab' | 'gitea';

/** A repository on a forge, as previews store it. */
export interface Project {
  /** Absent for GitHub, which is all that released versions knew. */
  forge?: ForgeName;
  api: string;
  /** owner/name, or on GitLab a path through any number of groups. */
  repository: string;
}

export interface ProjectFacts {
  /** It differs from the one asked for once the project has been renamed or moved. */
  name: string;
  isArchived: boolean;
  hasIssues: boolean;
  /** The project that it is a fork of. */
  parent?: string;
}

export type PostKind = 'pulls' | 'issues';

export interface Branches {
  /** A branch of a fork has its owner and a colon in front. */
  head: string;
  /** The fork, which its owner alone may not identify. */
  head_repo?: string;
  base: string;
}

/** With `branches` it is a pull request, and otherwise an issue. */
export interface PostDraft {
  title: string;
  body: string;
  branches?: Branches;
}

/** What issues and pull requests have in common. */
export interface Post {
  number: number;
  url: string;
  body: string;
  state: 'open' | 'merged' | 'closed';
  hasComments: boolean;
}

/** Something that a check or a reviewer said. All of it is untrusted. */
export interface Remark {
  text: string;
  path?: string;
  line?: number;
}

/** A check that has failed, or a review that asks for changes. */
export interface Objection {
  /** The same at every look, for as long as it is the same objection. */
  id: string;
  /** The check's or the reviewer's. */
  name: string;
  /** It may take further requests, so it is read only for what is acted on. */
  remarks(): Promise<Remark[]>;
}

export interface PullState extends Post {
  /** The commit. */
  head: string;
  /** The branch that it goes into, which a person may have changed. */
  base: string;
  /** A forge works this out in the background, so it may be late, and is checked with git. */
  mayConflict: boolean;
  /** Of `head`. */
  failedChecks(): Promise<Objection[]>;
  /** Each reviewer's last word, of those who may write to the project. Anyone can review a public one. */
  changeRequests(): Promise<Objection[]>;
}

/** One project. Each function throws a `ForgeRefusal` only if the forge did nothing. */
export interface Forge {
  describe(): Promise<ProjectFacts>;
  /** The commit at which a branch stands. */
  tipOf(branch: string): Promise<string>;
  open(draft: PostDraft): Promise<Post>;
  /** The post that was opened for this draft since that time, and has the marker in its body. */
  find(draft: PostDraft, marker: string, since: string): Promise<Post | undefined>;
  get(kind: PostKind, number: string): Promise<Post>;
  read(number: string): Promise<PullState>;
  close(kind: PostKind, number: string): Promise<void>;
}

export const Text = z.string().nullish();
export const Commit = z.string().regex(/^[0-9a-f]{40,64}$/);

export function kindOfPost({ branches }: PostDraft): PostKind {
  return branches ? 'pulls' : 'issues';
}

export function ownerOf(repository: string): string {
  return repository.slice(0, repository.indexOf('/'));
}

/** Without a fork's owner. */
export function branchOf({ head }: Branches): string {
  return head.slice(head.indexOf(':') + 1);
}

/** For a name whose slashes are part of the address. */
export function inPath(name: string): string {
  return name.split('/').map(encodeURIComponent).join('/');
}
