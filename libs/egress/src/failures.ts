/** Whether a request failed before a byte of it had left, so that it cannot have taken effect. */
export function neverSent(error: unknown): boolean {
  const { syscall = '', code = '' } = error as NodeJS.ErrnoException;
  return (
    /^(connect|getaddrinfo)$/.test(syscall) ||
    /ECONNREFUSED|CONNECT_TIMEOUT|UND_ERR_INVALID_ARG|CERT|UNABLE_TO_VERIFY/.test(code)
  );
}

/** A Retry-After header is seconds or a date. NaN if it is neither. */
export function retryAfterMs(header: string): number {
  return /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
}
