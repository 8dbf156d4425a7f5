// The build resolves `zod` to this file. Zod compiles parsers with eval, which the content security policy forbids.
import { config } from 'zod/v4';

config({ jitless: true });

export * from 'zod/v4';
