import { messageOf, TenonError } from '@tenon/contracts';
import { KeyedQueue, Threads } from '@tenon/runtime';

const timeLimitSeconds = 30;

export interface Source {
  /** As in a Content-Type header, so it may name a charset. */
  media_type: string;
  bytes: Uint8Array;
  /** Where it came from, to make a page's links absolute. */
  url?: string;
}

export interface Extracted {
  title?: string;
  /** Markdown, for HTML and Office files. */
  text: string;
}

/** Both threads must fit in a container beside the service, or the kernel would end that instead. */
const heapMb = Math.min(Math.floor(process.constrainedMemory() / 2 ** 20 / 3) || Infinity, 768);
const threads = new Threads<Source, Extracted>('extract', { threads: 2, heapMb });
const tenants = new KeyedQueue();

/** One of a tenant's documents at a time, so that its slow ones leave a thread for others. */
export function extractTextFor(tenant: string, source: Source, signal?: AbortSignal): Promise<Extracted> {
  return tenants.run(tenant, () => extractText(source, signal));
}

/** The readable text of a document. Parsing runs in a thread that is ended if it takes too long or too much. */
export async function extractText(source: Source, signal?: AbortSignal): Promise<Extracted> {
  const tooSlow = AbortSignal.timeout(timeLimitSeconds * 1000);
  try {
    return await threads.run(source, AbortSignal.any(signal ? [signal, tooSlow] : [tooSlow]));
  } catch (error) {
    signal?.throwIfAborted();
    const cause = tooSlow.aborted ? `it took more than ${timeLimitSeconds} s` : messageOf(error);
    throw new TenonError('invalid_request', `No text could be read from this ${source.media_type}: ${cause}`);
  }
}
