import { setFlagsFromString } from 'node:v8';

/**
 * For a service's own process, as in the image. V8's own limit lets each keep 128 MB for new objects after
 * one burst. It can be set only as the process starts.
 */
export const smallYoungHeap = '--max-semi-space-size=16';

/**
 * With memory to spare, V8 lets the heap reach four times what is live before it collects. Less costs CPU,
 * of which a process that runs every service has the least.
 */
export function limitHeapGrowth(services: number): void {
  setFlagsFromString(`--heap-growing-percent=${services === 1 ? 50 : 150}`);
}
