import { hash, randomBytes } from 'node:crypto';

export function sha256(text: string): string {
  return hash('sha256', text);
}

/** 192 random bits as letters and digits: safe in a URL, a path, a subject and a config file. */
export function randomToken(): string {
  return randomBytes(24).toString('hex');
}
