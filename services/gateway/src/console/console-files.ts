import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import fastifyStatic from '@fastify/static';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import { TenonError } from '@tenon/contracts';
import { packageRoot } from '@tenon/runtime';
import type { FastifyInstance, FastifyReply } from 'fastify';

const built = join(packageRoot, 'services/console/dist');

/** Nothing from another host, and no inline script. The component library's style elements carry the nonce. */
function policy(nonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data: blob:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

/** Serves the console's page and files. They are read when asked for, so the gateway starts without them. */
@Injectable()
export class ConsoleFiles implements OnModuleInit {
  constructor(private readonly host: HttpAdapterHost<FastifyAdapter>) {}

  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    fastify.get('/', (_request, reply) => this.sendPage(reply));
    // Each file's name holds a hash of its content.
    void fastify.register(fastifyStatic, {
      root: join(built, 'assets'),
      prefix: '/assets/',
      preCompressed: true,
      immutable: true,
      maxAge: '1y',
      index: false,
      decorateReply: false,
    });
  }

  private async sendPage(reply: FastifyReply): Promise<FastifyReply> {
    const page = await readFile(join(built, 'index.html'), 'utf8').catch(() => {
      throw new TenonError('not_found', 'The console is not built. Run "npm run build".');
    });
    const nonce = randomBytes(16).toString('base64');
    return reply
      .headers({
        'content-type': 'text/html; charset=utf-8',
        'content-security-policy': policy(nonce),
        'cache-control': 'no-store',
        'cross-origin-opener-policy': 'same-origin',
        'referrer-policy': 'no-referrer',
        'x-content-type-options': 'nosniff',
      })
      .send(page.replace('STYLE_NONCE', nonce));
  }
}
