import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Json, testPort } from '@tenon/testing';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished } from 'vitest';

export interface Message {
  headers: Record<string, string>;
  raw: string;
  body: Json;
}

/** A webhook's receiver on loopback, for the length of one test. */
export class Receiver {
  readonly messages: Message[] = [];
  answer: (message: Message) => number | Promise<number> = () => 204;
  private port: number = 0;
  private readonly server: Server = createServer((request, response) => {
    void text(request).then(async (raw) => {
      const message = { headers: request.headers as Message['headers'], raw, body: JSON.parse(raw) };
      this.messages.push(message);
      response.writeHead(await this.answer(message), { location: '/elsewhere' }).end();
    });
  });

  static async start(): Promise<Receiver> {
    const receiver = new Receiver();
    await receiver.listen();
    onTestFinished(() => receiver.close());
    return receiver;
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}/in`;
  }

  /** The part of a tenant that lets it reach this receiver. */
  get allowed(): object {
    return { egress_allow: [`127.0.0.1:${this.port}`] };
  }

  /** On the same port each time, which is none that the kernel could give to a connection in between. */
  async listen(): Promise<void> {
    this.port ||= await testPort();
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  /** Waits for the first message of a type. */
  async until(type: string): Promise<Message> {
    const typeOf = ({ body }: Message): string => body.type ?? body.event;
    await expect.poll(() => this.messages.map(typeOf), { timeout: 60_000 }).toContain(type);
    return this.messages.find((message) => typeOf(message) === type) as Message;
  }
}

/** The body, if the library that receivers use accepts its signature. */
export function verified({ raw, headers }: Message, { secret }: { secret: string }): unknown {
  return new Webhook(secret).verify(raw, headers);
}
