import { globSync } from 'node:fs';
import { basename } from 'node:path';
import { defineConfig } from 'rolldown';

/**
 * The packages that every start loads. As they come, they are 1,800 files, and finding and linking those
 * takes half of a start. All others stay where npm installs them, and load when they are first needed.
 */
const bundled =
  /^(@tenon\/|@oxc-project\/|@nestjs\/|@fastify\/|@nats-io\/|@prisma\/adapter|(bullmq|commander|fastify|ioredis|nats|pg|pino|reflect-metadata|rxjs|unbash|undici|yaml|zod)($|\/))/;

/** What those would load for a feature that Tenon does not use, or load as a native addon. */
const optional =
  /^(@nestjs\/(platform-express|websockets)|@fastify\/(view|multipart)|@grpc\/|@nats-io\/transport|class-(transformer|validator)|amqp|kafkajs|mqtt|pg-native|msgpackr-extract|bufferutil|utf-8-validate)/;

/** A tracer from a second copy of this API would never hear that the SDK has started. */
const singleton = '@opentelemetry/api';

function isExternal(id: string, importer?: string): boolean {
  if (/^[./\0]/.test(id)) return false;
  return id === singleton || optional.test(id) || !(bundled.test(id) || importer?.includes('/node_modules/'));
}

export default defineConfig({
  // A worker thread or child process needs an entry of its own: x.worker.ts becomes dist/x.worker.js.
  input: {
    cli: './services/cli/src/main.ts',
    ...Object.fromEntries(
      globSync('{libs,services}/*/src/**/*.worker.ts').map((path) => [basename(path, '.ts'), `./${path}`]),
    ),
  },
  platform: 'node',
  tsconfig: './tsconfig.json',
  external: isExternal,
  output: {
    dir: 'dist',
    cleanDir: true,
    keepNames: true,
    sourcemap: true,
    sourcemapExcludeSources: true,
    comments: { jsdoc: false, annotation: false, legal: true },
  },
});
