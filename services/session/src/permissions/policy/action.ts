import { posix } from 'node:path';
import type { Risk } from '@tenon/contracts';

/** One thing that a call would do. A command line does several, and each is judged. */
export interface Action {
  tool: string;
  /** What an allow rule's pattern may match. */
  allowedAs: string[];
  /** What a deny or ask rule's pattern may match. Wider, so that respelling a command does not get past one. */
  restrictedAs: string[];
  /** Where the rest is only known at run time: how the argument is sure to begin. */
  beginsWith?: string[];
  /** Arguments that an allow rule must spell out, since they make a reading program write or execute. */
  hazards?: string[];
  reads: boolean;
  risk: Risk;
}

/** A path as the file tools resolve it, so that `docs/../x` and `/workspace/x` are both `x`. */
export function workspacePath(path: string): string {
  return posix.normalize(posix.normalize(path).replace(/^\/workspace(\/|$)/, './'));
}
