import type { Plane, ServiceName } from '@tenon/contracts';

/** Without a plane, a subject is the control plane's, and no tenant credential can use it. */
function inbound(service: ServiceName, plane?: Plane): string {
  return plane ? `${plane}.in.${service}` : `cp.in.${service}`;
}

export const subjects = {
  /** Reaches one replica: any, or the one with that address. */
  call: (service: ServiceName, plane?: Plane, address: string = 'any'): string =>
    `${inbound(service, plane)}.call.${address}`,
  /** Reaches every replica, with what follows a call: more pieces, signs of life, a cancel. */
  followUp: (service: ServiceName, plane?: Plane): string => `${inbound(service, plane)}.all`,
  reply: (caller: string, call: string, plane?: Plane): string => `${plane ?? 'cp'}.out.${caller}.${call}`,
  topic: (subject: string): string => `cp.topic.${subject}`,
};

/** Both ends of a call show that they live this often, and give up on the other after a silence. */
export const liveness = { everyMs: 1000, silentBeats: 5 };
