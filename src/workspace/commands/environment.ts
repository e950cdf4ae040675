import { delimiter, isAbsolute, sep } from 'node:path';
import { isWithin } from '../paths.ts';

const BASIC = /^(?:HOME|USER|LOGNAME|LANG|LANGUAGE|LC_\w+|TZ)$/;
/** Where a toolchain lives, and which version it is to use. */
const TOOLCHAINS =
  /^(?:(?:JAVA|CARGO|RUSTUP|VOLTA|GEM|PNPM|COREPACK|MAVEN)_HOME|(?:PYENV|RBENV|NODENV)_(?:ROOT|VERSION)|NVM_DIR|ASDF_(?:DATA_)?DIR|GEM_PATH|GO(?:ROOT|PATH|MODCACHE|TOOLCHAIN)|RUSTUP_TOOLCHAIN|DOTNET_ROOT|CONDA_PREFIX|DEVELOPER_DIR|SDKROOT)$/;
const INSTALLERS =
  /^(?:(?:https?|all|no)_proxy|(?:npm_config|yarn|pnpm|corepack|pip|uv|poetry|pipenv|conda|mamba|cargo|rustup|bundle|composer|maven|gradle|nuget)_\w+|NPM_TOKEN|NODE_AUTH_TOKEN|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|(?:REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CA(?:INFO|PATH)|GO(?:PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|FLAGS|INSECURE|ENV)|XDG_(?:CONFIG|CACHE|DATA)_HOME|SSH_AUTH_SOCK)$/i;
/** `npm start` sets these for Muster's own package, and they would steer an install there. */
const ABOUT_MUSTER = /^npm_config_(?:local_prefix|user_agent|workspaces?|package|call|yes|loglevel)$/i;
/** Of those, what a sandboxed setup does without: the agent, folders in the home, and what can publish or opens a forge. */
const NOT_FOR_SANDBOX =
  /^(?:SSH_AUTH_SOCK|XDG_(?:CACHE|DATA)_HOME|CARGO_REGISTRY_TOKEN|COMPOSER_AUTH)$|PUBLISH|PYPI_TOKEN|GPG|GITHUB|GITLAB|GITEA/i;
const FORGE_OR_MODEL_KEY = /^(?:(?:GH|GITHUB|GITLAB|GITEA|FORGEJO|CI_JOB)_\w*TOKEN|\w+_API_KEY)$/;
const MIN_KEY_CHARS = 8;

type Environment = Record<string, string>;

/** What any command may see of the host's environment. */
export function commandEnvironment(checkout: string | undefined): Environment {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => {
    // Tests would pass on the user's copy of the code, or with Muster's own tools.
    const isForeign = folder.includes(`${sep}node_modules${sep}.bin`) || (checkout && isWithin(folder, checkout));
    return isAbsolute(folder) && !isForeign;
  });
  const inherited = pick((name) => BASIC.test(name) || TOOLCHAINS.test(name));
  // Tests of prompts and colours fail on a dumb terminal or with NO_COLOR, so colours are taken out of the output instead.
  return { ...inherited, PATH: folders.join(delimiter), CI: 'true', TERM: 'xterm' };
}

/** What `setup` needs beyond that to reach its registries. */
export function installerEnvironment(): Environment {
  return pick((name) => INSTALLERS.test(name) && !ABOUT_MUSTER.test(name));
}

/** The same for a sandboxed setup. A registry's token is kept, unless it is also a forge's token or a model's key. */
export function confinedInstallerEnvironment(): Environment {
  const keys = Object.values(pick((name) => FORGE_OR_MODEL_KEY.test(name))).filter(
    (key) => key.length >= MIN_KEY_CHARS,
  );
  const isHarmless = ([name, value]: [string, string]) =>
    !NOT_FOR_SANDBOX.test(name) && !keys.some((key) => value.includes(key));
  return Object.fromEntries(Object.entries(installerEnvironment()).filter(isHarmless));
}

function pick(isWanted: (name: string) => boolean): Environment {
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) => (value && isWanted(name) ? [[name, value]] : [])),
  );
}
