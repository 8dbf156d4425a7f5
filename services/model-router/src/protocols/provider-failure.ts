import { truncate } from '@tenon/contracts';
import { retryAfterMs } from '@tenon/egress';

/** The status that each kind of error would have had, had it not come inside a 200 stream. */
const statusOfType: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  insufficient_quota: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  overloaded_error: 529,
};

interface ErrorBody {
  error?: ErrorBody | string;
  message?: unknown;
  type?: string;
  code?: unknown;
}

/** How providers say that the prompt is over the window. Most give it the code of any other bad request. */
const overflowWordings = [
  /context_length_exceeded|exceed_context_size_error|ContextWindowExceeded/,
  /prompt is too long|input is too long|prompt too long/,
  /maximum (context|prompt|model) length/,
  /exceeds? (the )?(model('s)? )?(available |maximum )?context (size|window|length|limit)/,
  /context (size|length|window) (has been |is |was )?exceeded/,
  /greater than the context length|longer than the model's context length|context length is only/,
  /range of input length should be/,
  /input token count.{0,40}exceeds the maximum/,
  /reduce the length of the messages|configured context size|leaves no room to answer/,
  /exceeded model token limit|prompt exceeds max length/,
].map(({ source }) => new RegExp(source, 'i'));

/** Anthropic reports an empty account and a spend limit as a 400. */
const outOfCredit = /credit balance is too low|specified (workspace )?API usage limits/i;

/** A proxy gave up on the model, which may have gone on working. */
const proxyTimeouts = [502, 504, 524];

/** Beyond this, a Retry-After is a mistake, such as a timestamp in place of seconds. */
const longestRetryAfterMs = 40 * 86_400_000;

interface Traits {
  /** Without one, the connection or the stream broke. */
  status?: number;
  retryAfterMs?: number;
  /** Follows from the status unless given. */
  retryable?: boolean;
  /** The provider never began the work, so there is nothing to charge. */
  refused?: boolean;
  overflow?: boolean;
}

/** One attempt went wrong. */
export class ProviderFailure extends Error {
  readonly status?: number;
  readonly retryAfterMs?: number;
  readonly retryable: boolean;
  readonly refused: boolean;
  readonly overflow: boolean;

  constructor(
    message: string,
    { status, retryAfterMs, retryable, refused = false, overflow = false }: Traits = {},
  ) {
    super(truncate(message, 2000));
    this.status = status;
    this.retryAfterMs = retryAfterMs;
    this.retryable = retryable ?? (status === undefined || status >= 500 || [408, 409, 429].includes(status));
    this.refused = refused;
    this.overflow = overflow;
  }

  /** The request is at fault, so the model is not cooled down and no fallback is tried. */
  get blamesRequest(): boolean {
    return [400, 413, 422].includes(this.status ?? 0);
  }

  static fromResponse(status: number, headers: Record<string, unknown>, text: string): ProviderFailure {
    let detail = text.trim();
    try {
      detail = describe(JSON.parse(text) as ErrorBody);
    } catch {
      // A proxy's error page is not JSON. Its text is still the best account of the cause.
    }
    return new ProviderFailure(`HTTP ${status}: ${detail}`, {
      ...classify(status, text),
      retryAfterMs: readRetryAfter(headers),
      refused: status !== 200 && !proxyTimeouts.includes(status),
    });
  }

  static fromStream(error: unknown): ProviderFailure {
    const { type = '', code } = error as ErrorBody;
    const status = Number(code) >= 400 && Number(code) < 600 ? Number(code) : (statusOfType[type] ?? 500);
    const message = `an error in the stream: ${describe(error as ErrorBody)}`;
    return new ProviderFailure(message, classify(status, JSON.stringify(error)));
  }
}

/** The wording outranks the status: llama.cpp and Ollama report an overflow as a 500. A 429 about tokens is a rate limit. */
function classify(status: number, text: string): Traits {
  if (outOfCredit.test(text)) return { status: 402 };
  if (status !== 429 && overflowWordings.some((wording) => wording.test(text)))
    return { status: 400, overflow: true };
  return { status };
}

function describe(body: ErrorBody | string): string {
  if (typeof body === 'string') return body;
  if (body.error) return describe(body.error);
  return typeof body.message === 'string' ? body.message : JSON.stringify(body);
}

function readRetryAfter(headers: Record<string, unknown>): number | undefined {
  const readings = [Number(headers['retry-after-ms']), retryAfterMs(String(headers['retry-after']))];
  return readings.find((ms) => ms >= 0 && ms < longestRetryAfterMs);
}

export function parseEvent<Event>(data: string): Event {
  try {
    return JSON.parse(data) as Event;
  } catch {
    throw new ProviderFailure(`an answer that is not JSON: ${truncate(data, 200)}`);
  }
}
