import { truncate } from '@tenon/contracts';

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

/** One attempt went wrong. Without a status, the connection or the stream broke. */
export class ProviderFailure extends Error {
  constructor(
    message: string,
    readonly status?: number,
    readonly retryAfterMs?: number,
  ) {
    super(truncate(message, 2000));
  }

  get retryable(): boolean {
    return this.status === undefined || this.status >= 500 || [408, 409, 429].includes(this.status);
  }

  static fromResponse(status: number, headers: Record<string, unknown>, text: string): ProviderFailure {
    let detail = text.trim();
    try {
      detail = describe(JSON.parse(text) as ErrorBody);
    } catch {
      // A proxy's error page is not JSON. Its text is still the best account of the cause.
    }
    return new ProviderFailure(`HTTP ${status}: ${detail}`, status, retryAfterMs(headers));
  }

  static fromStream(error: unknown): ProviderFailure {
    const { type = '', code } = error as ErrorBody;
    const status = Number(code) >= 400 && Number(code) < 600 ? Number(code) : (statusOfType[type] ?? 500);
    return new ProviderFailure(`an error in the stream: ${describe(error as ErrorBody)}`, status);
  }
}

function describe(body: ErrorBody | string): string {
  if (typeof body === 'string') return body;
  if (body.error) return describe(body.error);
  return typeof body.message === 'string' ? body.message : JSON.stringify(body);
}

function retryAfterMs(headers: Record<string, unknown>): number | undefined {
  const header = String(headers['retry-after']);
  const readings = [
    Number(headers['retry-after-ms']),
    Number(header) * 1000,
    Date.parse(header) - Date.now(),
  ];
  return readings.find((ms) => ms >= 0);
}

export function parseEvent<Event>(data: string): Event {
  try {
    return JSON.parse(data) as Event;
  } catch {
    throw new ProviderFailure(`a stream event that is not JSON: ${truncate(data, 200)}`);
  }
}
