/** A folder that a command may use. */
export interface Mount {
  path: string;
  /** Where it appears, under a back end that can move it. */
  at: string;
  writable?: boolean;
}

/** Named values for launcher/supervise.pl. */
export type Plan = Record<string, (string | number)[]>;

export interface Confinement {
  mounts: Mount[];
  /** Absent for a command with no granted host. */
  proxy?: { port: number; socket: string; password: string };
}

export type BackendName = 'bubblewrap' | 'landlock' | 'none';

export interface Backend {
  name: BackendName;
  /** Whether a command has its own root folder, and its own count of processes. */
  hasNamespaces: boolean;
  /** What goes before the supervisor on the command line, and what the supervisor is to apply. */
  confine(confinement: Confinement): { wrapper: string[]; plan: Plan };
}

/** Only by the operator's explicit choice. Limits still apply, but nothing is hidden. */
export const noBackend: Backend = {
  name: 'none',
  hasNamespaces: false,
  confine: () => ({ wrapper: [], plan: {} }),
};
