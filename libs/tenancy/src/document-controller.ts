import { Controller, type Type } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import type { DocumentApi, InputOf, Reply } from '@tenon/contracts';
import { DocumentsStore } from './documents.store.ts';

/** Answers the four routes of a kind of document. With `put: false`, the service checks and writes it itself. */
export function documentController<Body>(api: DocumentApi<Body>, { put = true } = {}): Type {
  type Api = DocumentApi<unknown>;
  const kind = api as unknown as Api;
  const leftToTheService = (): void => {};

  @Controller()
  class DocumentController {
    constructor(private readonly documents: DocumentsStore) {}

    @(put ? Handle(kind.put) : leftToTheService)
    put(request: InputOf<Api['put']>): Reply<Api['put']> {
      return this.documents.put(kind, request, request.body);
    }

    @Handle(kind.get)
    get({ caller, params }: InputOf<Api['get']>): Reply<Api['get']> {
      return this.documents.get(kind, caller.tenant, params.name);
    }

    @Handle(kind.list)
    list({ caller, query }: InputOf<Api['list']>): Reply<Api['list']> {
      return this.documents.list(kind, caller.tenant, query);
    }

    @Handle(kind.delete)
    delete(request: InputOf<Api['delete']>): Reply<Api['delete']> {
      return this.documents.delete(kind, request);
    }
  }
  return DocumentController;
}
