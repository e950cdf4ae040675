import { z } from 'zod';
import type { Provider, Proxies } from '../contracts/config.ts';
import { dialectOf } from './dialects.ts';
import { exchange } from './http/exchange.ts';
import { dispatcherFor } from './http/network.ts';

const TIMEOUT_MS = 5000;
const MAX_BYTES = 16 * 2 ** 20;

const Window = z.int().min(512).optional().catch(undefined);

const Listing = z.object({
  data: z.array(
    z.object({
      id: z.string().min(1).max(1000),
      // The window that the server was started with: vLLM's field, then llama.cpp's.
      max_model_len: Window,
      meta: z.object({ n_ctx: Window }).optional().catch(undefined),
    }),
  ),
});

export interface ServedModel {
  name: string;
  contextTokens?: number;
}

/** The models that a server lists; undefined if it does not say, in which case the first call tells why. */
export async function servedModels(provider: Provider, proxies: Proxies): Promise<ServedModel[] | undefined> {
  try {
    const dispatcher = dispatcherFor(provider, proxies);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    // The address of a Messages API is given without its version.
    const isMessages = (provider.transport ?? dialectOf(provider).transport) === 'messages';
    const path = isMessages && !provider.baseUrl.endsWith('/v1') ? '/v1/models' : '/models';
    let document: unknown;
    for await (document of exchange({ provider, dispatcher, path, maxBytes: MAX_BYTES, signal }));
    await dispatcher.close();
    return Listing.parse(document).data.map((model) => ({
      name: model.id,
      contextTokens: model.max_model_len ?? model.meta?.n_ctx,
    }));
  } catch {
    return undefined;
  }
}
