import { readFileSync } from 'node:fs';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';
import type { Provider, Proxies } from '../../contracts/config.ts';
import { messageOf } from '../../contracts/errors.ts';
import { misconfigured } from '../providers.ts';

// A local server may read a long prompt for many minutes before its first byte. Node's own fetch gives up after five.
const DEFAULT_IDLE_SECONDS = 900;
/** The flex tier may queue a call for a quarter of an hour before the model reads it. */
export const FLEX_IDLE_SECONDS = 3600;
const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

/** The connections to one provider, with its proxy, its certificate authority and its idle timer. */
export function dispatcherFor(provider: Provider, environment: Proxies): Dispatcher {
  const idleMs = Math.ceil((provider.idleSeconds ?? DEFAULT_IDLE_SECONDS) * 1000);
  const tls = provider.caFile ? { secureContext: secureContextFor(provider.caFile) } : {};
  const options = { headersTimeout: idleMs, bodyTimeout: idleMs, connect: tls };
  const proxies = proxiesFor(provider, environment);
  if (!proxies) return new Agent(options);
  try {
    return new EnvHttpProxyAgent({ ...options, ...proxies, requestTls: tls, proxyTls: tls });
  } catch {
    // The address is not quoted, since it may hold a password.
    throw misconfigured(`The proxy for ${provider.baseUrl} is not a valid address. Check HTTPS_PROXY and HTTP_PROXY.`);
  }
}

function proxiesFor({ proxy, baseUrl }: Provider, environment: Proxies): Proxies | undefined {
  if (proxy) return { httpProxy: proxy, httpsProxy: proxy, noProxy: '' };
  return proxy === false || LOOPBACK.test(new URL(baseUrl).hostname) ? undefined : environment;
}

/** Made once, since reading all the public authorities for each connection is slow. */
function secureContextFor(path: string): SecureContext {
  try {
    const pem = readFileSync(path, 'utf8');
    if (!pem.includes('-----BEGIN CERTIFICATE-----')) throw new Error('it holds no certificate in PEM form');
    return createSecureContext({ ca: [...rootCertificates, pem] });
  } catch (error) {
    throw misconfigured(`The caFile ${path} cannot be used: ${messageOf(error)}. Correct it in config.yaml.`);
  }
}
