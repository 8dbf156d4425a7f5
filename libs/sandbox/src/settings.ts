import { tmpdir } from 'node:os';
import { z } from 'zod';

const count = z.coerce.number().int().min(1);
const AbsolutePath = z.string().startsWith('/');

export const Settings = z.object({
  TENON_SANDBOX: z.enum(['auto', 'bubblewrap', 'landlock', 'none']).default('auto'),
  /** The folder of bwrap, perl and git. */
  TENON_SANDBOX_BIN: AbsolutePath.default('/usr/bin'),
  TENON_SANDBOX_PATHS: z
    .string()
    .default('')
    .transform((text) => text.split(/[:,]/).filter(Boolean))
    .pipe(z.array(AbsolutePath)),
  TENON_SANDBOX_PROCESSES: count.default(512),
  TENON_SANDBOX_MEMORY_MB: count.default(2048),
  TENON_SANDBOX_DISK_MB: count.default(2048),
  TENON_SANDBOX_OUTPUT_MB: count.default(10),
  TENON_SANDBOX_PROXY_PORT: z.coerce.number().int().min(0).max(65_535).default(0),
  TENON_VOLUME: z.string().default(tmpdir()),
});
export type Settings = z.infer<typeof Settings>;

export const megabyte = 2 ** 20;

/** Who commands run as when Tenon is root. It is not `nobody`, whom other servers run as. */
export const commandUser: number | undefined = process.getuid?.() === 0 ? 65_532 : undefined;
