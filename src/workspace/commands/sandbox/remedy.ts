import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const APPARMOR = 'kernel.apparmor_restrict_unprivileged_userns';
const PROFILE = '/etc/apparmor.d/muster-bwrap';
/** Each with a value that allows user namespaces, where 0 forbids them. */
const SWITCHES = { 'kernel.unprivileged_userns_clone': 1, 'user.max_user_namespaces': 15_000 };

/** What to do on a Linux that refuses bubblewrap. Commands stand on indented lines of their own. */
export function bubblewrapRemedy(bwrap: string, env: NodeJS.ProcessEnv, root = '/'): string {
  const setting = (name: string) => textOf(join(root, 'proc/sys', ...name.split('.')));
  const isRestricted = setting(APPARMOR) === '1';
  const container = containerRemedy(env, root);
  if (container)
    return isRestricted ? `${container}\nOn its host, also run:\n  sudo sysctl -w ${APPARMOR}=0` : container;
  if (isRestricted && env.GITHUB_ACTIONS)
    return `Add this step before Muster's:\n  - run: sudo sysctl -w ${APPARMOR}=0`;
  if (isRestricted) {
    return [
      'AppArmor keeps user namespaces from it. Allow them for bubblewrap alone:',
      `  echo 'abi <abi/4.0>, profile muster-bwrap "${bwrap}" flags=(unconfined) { userns, }' | sudo tee ${PROFILE}`,
      `  sudo apparmor_parser -r ${PROFILE}`,
    ].join('\n');
  }
  const off = Object.entries(SWITCHES).find(([name]) => setting(name) === '0');
  if (off) return `User namespaces are turned off. Turn them on:\n  sudo sysctl -w ${off.join('=')}`;
  return 'It needs unprivileged user namespaces, and a /proc with nothing mounted over it. Run Muster outside any other sandbox.';
}

function containerRemedy(env: NodeJS.ProcessEnv, root: string): string | undefined {
  if (env.KUBERNETES_SERVICE_HOST) {
    return (
      'Give the pod hostUsers: false, and its container this securityContext:\n' +
      '  { procMount: Unmasked, seccompProfile: { type: Unconfined }, appArmorProfile: { type: Unconfined } }'
    );
  }
  const startWith = (...options: string[]) =>
    `Start the container with:\n  ${options.map((option) => `--security-opt ${option}`).join(' ')}`;
  if (existsSync(join(root, 'run/.containerenv'))) return startWith('unmask=ALL', 'label=disable');
  if (!existsSync(join(root, '.dockerenv'))) return undefined;
  return startWith('seccomp=unconfined', 'apparmor=unconfined', 'systempaths=unconfined');
}

function textOf(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    // This kernel has no such setting, or does not show it.
    return undefined;
  }
}
