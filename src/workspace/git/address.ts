// Git's addresses, as people write them.

const WITH_SCHEME = /^([a-z][\w+.-]*):\/\//i;
/** `user@host:path`. One letter before the colon is a drive. */
const LIKE_SCP = /^(?:[^@/]+@)?([^@/:\\]{2,}):(.*)$/;
const SCHEMES = ['https', 'http', 'ssh', 'git', 'file'];

/** As opposed to a folder. */
export function looksLikeAddress(text: string): boolean {
  return WITH_SCHEME.test(text) || LIKE_SCP.test(text) || isMistyped(text);
}

/** Taken for a folder, or for SSH, it would be stored and shown with its password. */
function isMistyped(text: string): boolean {
  return /^\W*https?\W{2}|:[^/\\]*@|\/\/[^/]+@/i.test(text);
}

/** Why git must not be given this address. It never quotes the address, which may hold a password. */
export function faultOfAddress(address: string): string | undefined {
  if (/^-|[@/]-[^/]*:|:\/\/([^/]*@)?-|:-/.test(withoutCredentials(address)))
    return 'git or ssh would take a part that starts with "-" for an option. Give an address';
  const isCommand = /^[\w+.-]*::/.test(address);
  const hasShellSyntax = looksLikeAddress(address) && /[\s`$;|&<>]/.test(withoutCredentials(address));
  if (isCommand || hasShellSyntax || /\p{C}/u.test(address))
    return 'this is a command, or holds a character that no address has. Give an address such as https://host/team/app.git';
  const scheme = WITH_SCHEME.exec(address)?.[1];
  if (!scheme)
    return isMistyped(address) ? 'an address with a password, or on the web, starts with https://' : undefined;
  if (!SCHEMES.includes(scheme))
    return `an address starts with one of ${SCHEMES.join(', ')}, or has the form user@host:path`;
  if (!URL.canParse(address) || /[?#]/.test(address))
    return 'this is no address, or has a "?" or a "#". In a password, write such characters as %3F and %23, and "/" as %2F';
  return undefined;
}

/** For any text, such as git's own errors. An SSH user's name is part of the address, and stays. */
export function withoutCredentials(text: string): string {
  return text.replace(/\b(https?:\/\/)[^/\s]*@/gi, '$1').replace(/(:\/\/[^/\s:@]*):[^/\s]*@/g, '$1@');
}

/** The host and path, which are the same for all the ways to write one repository's address. */
export function placeOfAddress(address: string): string {
  const url = WITH_SCHEME.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  const [host = '', path = address] = url ? [url.hostname, url.pathname] : (LIKE_SCP.exec(address)?.slice(1) ?? []);
  return `${host.toLowerCase()}/${path.replace(/^\/+|(\.git)?\/*$/g, '')}`;
}

/** A part of a path, made fit for a run's id and a folder's name. */
export function nameOf(text: string): string {
  return (
    text
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[^A-Za-z0-9]+/, '')
      .slice(0, 60) || 'repository'
  );
}
