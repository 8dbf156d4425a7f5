import { hash, randomBytes, timingSafeEqual } from 'node:crypto';

export function sha256(text: string): string {
  return hash('sha256', text);
}

/** In a time that tells nothing of where they differ, nor of their lengths. */
export function isSameSecret(a: string, b: string): boolean {
  return timingSafeEqual(hash('sha256', a, 'buffer'), hash('sha256', b, 'buffer'));
}

/** 192 random bits as letters and digits: safe in a URL, a path, a subject and a config file. */
export function randomToken(): string {
  return randomBytes(24).toString('hex');
}
