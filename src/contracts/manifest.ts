import type { Panelist } from './agent.ts';
import type { Approvers } from './approvers.ts';
import type { Depth } from './choices.ts';
import type { Finding, Severity } from './findings.ts';
import type { Memory } from './memory.ts';
import type { PinnedModel, Routing } from './model.ts';
import type { OutsideTool } from './outside-tool.ts';
import type { Check, PlaybookBase, Rule } from './playbook.ts';
import type { Limits, RunRef } from './protocol/run-state.ts';
import type { Spend } from './protocol/spending.ts';
import type { Corpus } from './question.ts';
import type { Ref, SnapshotRef } from './snapshot.ts';

/** What the engine reads of a playbook, or of what stands for one where a kind has no YAML. Each kind adds its own. */
export interface RunPlaybook extends PlaybookBase {
  kind: string;
  goal?: string;
  /** Set where it is only a goal and commands, and the run plans the rest. */
  planned?: true;
  checks?: Check[];
  depth?: Depth;
  /** Rules that find the entry points of a framework that Muster does not know. */
  entryPoints?: Rule[];
  /** For the playbook's commands. An export withholds the values. */
  env?: Record<string, string>;
  /** A campaign's: the playbook of each of its runs. */
  each?: RunPlaybook;
  /** Set where the workflow is a user's: compiled at launch, or served by a team's own workers. */
  code?: { bundle: Ref } | { workflowType: string; taskQueue: string };
}

/** What was asked for. Two launches are the same run when this is the same. */
export interface RunRequest {
  path: string;
  playbook: RunPlaybook;
  include: string[];
  exclude: string[];
  /** The most files in one unit. */
  unitFiles: number;
  /** The model named by a flag; false for none. */
  model?: string | false;
  /** Reuse nothing from earlier runs. */
  fresh: boolean;
  /** The outward actions that may be asked for. */
  allow?: string[];
  /** Files of tools, and names of MCP servers. */
  tools?: string[];
  /** The tools that a team's own workers have. */
  workerTools?: OutsideTool[];
  /** Only where a flag gave it. */
  depth?: Depth;
  branch?: string;
  reviewPlan?: boolean;
  reviewPilot?: boolean;
  split?: 'owners' | 'folders';
  /** Follow its pull requests until each is merged or closed. */
  untilMerged?: true;
  /** False where the user has waived the sandbox. */
  sandbox?: false;
  since?: Since;
  /** The run or file to compare the findings with. */
  baseline?: string;
  /** The paths of other scanners' SARIF files, whose alerts are all that is judged. */
  alerts?: string[];
  /** The path of the file of dismissals and lessons. */
  dismissals?: string;
  /** The run whose snapshot this one works on. */
  forkOf?: string;
  /** An audit's findings, which a migration is to fix. Without `hasOutcomes`, as Muster 0.1 had it, their files are its scope. */
  mends?: { run: string; findings: Finding[]; hasOutcomes?: true };
}

/** Narrows a run to what has changed. */
export interface Since {
  ref: string;
  /** The commit at which `ref` and HEAD parted. */
  base: string;
  paths: string[];
}

/** The user's checkout as a migration found it. */
export interface Checkout {
  /** Null on a detached HEAD. */
  branch: string | null;
  /** The name that the migration's branch is to have. */
  newBranch: string;
  /** What the migration does not see, since it starts from HEAD. */
  uncommitted: { count: number; examples: string[] };
  sandbox: boolean;
}

/** Where a browser finds the snapshot's commit. */
export interface Web {
  /** The address of the repository's root. */
  files: string;
  /** What follows a file's address for its lines START to END. */
  lines: string;
  /** The files that are not as the commit has them. */
  uncommitted: string[];
}

/** Written once, at launch. */
export interface Manifest {
  format: 1;
  run: string;
  /** Tells this run from any other that had or will have its id. */
  nonce: string;
  createdAt: string;
  /** Of Muster. */
  version: string;
  request: RunRequest;
  /** The campaign that launched it, and whose host serves it. */
  parent?: RunRef;
  /** The schedule that launched it. */
  schedule?: string;
  /** A campaign's: the names of its repositories, each after those that it waits for. */
  members?: string[];
  /** What an earlier run of its campaign has learned, as its kind stored that. */
  taught?: Ref;
  snapshot: SnapshotRef;
  /** Null where rules run alone. */
  models: Routing | null;
  limits: Limits;
  /** The severity from which findings make a command exit with 1. */
  failOn?: Severity;
  server: 'embedded' | 'cluster';
  /** A stored `Baseline`. */
  baseline?: Ref;
  memory?: Memory;
  /** An audit's. One that Muster 0.1 launched has none, and keeps the phases and the report that it had then. */
  depth?: Depth;
  /** The files that the latest commits changed. */
  recent?: string[];
  checkout?: Checkout;
  /** The stored text of CODEOWNERS. */
  codeowners?: Ref;
  web?: Web;
  /** The stored alerts of other scanners, held against the snapshot. */
  alerts?: Ref;
  /** A stored note of what the launch has planned, so that the workflow need not plan it again. */
  plan?: Ref;
  /** The models that each answer a question, or each verify a finding. */
  panel?: PinnedModel[];
  corpus?: Corpus;
  tools?: OutsideTool[];
  /** With these, a decision counts only if it is signed. */
  approvers?: Approvers;
  /** Set on a fork of a campaign's run, whose repository is trusted no more than it was there. */
  isFromCampaign?: true;
}

export function checksOf({ request: { playbook } }: Pick<Manifest, 'request'>): Check[] {
  return playbook.checks ?? [];
}

/** The kinds of action that a run's lead, or its own workflow, may ask for. */
export function allowedActions({ request, tools = [] }: Pick<Manifest, 'request' | 'tools'>): string[] {
  return [...(request.allow ?? []), ...tools.flatMap(({ kind, name }) => (kind === 'action' ? name : []))];
}

/** Whether `setup` runs in the sandbox too. Nobody has read the install scripts of all of a campaign, or of a base that moves. */
export function confinesSetup({ parent, isFromCampaign, request }: Manifest): boolean {
  return Boolean(parent ?? isFromCampaign ?? request.untilMerged) && request.sandbox !== false;
}

/** Where the run is served, if by a team's own workers. */
export function teamWorkflowOf({ request: { playbook } }: Pick<Manifest, 'request'>) {
  return playbook.code && 'taskQueue' in playbook.code ? playbook.code : undefined;
}

export function workflowTypeOf(manifest: Manifest): string {
  return teamWorkflowOf(manifest)?.workflowType ?? manifest.request.playbook.kind;
}

/** What Temporal keeps beside an execution, by which a command knows whose it is. */
export function memoOf({ nonce, request }: Manifest, { epoch }: { epoch: number }) {
  return { nonce, epoch, path: request.path };
}

/** The user's own compiled workflow, if the run has one. */
export function workflowBundleOf({ request: { playbook } }: Pick<Manifest, 'request'>): Ref | undefined {
  return playbook.code && 'bundle' in playbook.code ? playbook.code.bundle : undefined;
}

/** A user's code was compiled for the machine that launched it, so on a cluster too its host runs all of it. */
export function staysOnHost(manifest: Manifest): boolean {
  const hasOwnCode = workflowBundleOf(manifest) !== undefined || manifest.tools?.some(({ from }) => 'module' in from);
  return manifest.server === 'embedded' || Boolean(hasOwnCode);
}

/** What the launch itself has spent, before the workflow began. */
export function spentAtLaunch({ corpus }: Manifest): Spend {
  return { tokens: corpus?.embedding?.tokens ?? 0, usd: corpus?.embedding?.usd ?? 0 };
}

/** The names of the first choices, each once. Empty where rules run alone. */
export function mainModelsOf({ models }: Manifest): string[] {
  return [...new Set(Object.values(models ?? {}).map(([first]) => first.name))];
}

export function panelistsOf({ panel = [] }: Manifest): Panelist[] {
  const names = panel.map(({ name }) => name);
  return names.map((_, index) => ({ index, names }));
}
