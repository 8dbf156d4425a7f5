import type { Part } from '@tenon/runtime';
import { JoinPort } from './join-port.ts';

export const joinPart: Part = { providers: [JoinPort] };
