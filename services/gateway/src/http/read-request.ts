import {
  type Caller,
  cleanJson,
  Id,
  limits,
  readJson,
  type RouteRequest,
  type RouteSpec,
  TenonError,
  validate,
} from '@tenon/contracts';
import type { FastifyRequest } from 'fastify';

/** Checks a request against its route's contract. What passes holds no NUL and no lone surrogate. */
export function readRequest(route: RouteSpec, request: FastifyRequest, caller: Caller): RouteRequest {
  const bytes = (request.body as Buffer | undefined) ?? Buffer.alloc(0);
  const isUpload = route.accepts !== undefined && !(route.body && request.mediaType === 'application/json');
  const input = {
    caller,
    params: route.params && validate(route.params, cleanJson({ ...(request.params as object) }), 'path'),
    query: route.query && validate(route.query, cleanJson({ ...(request.query as object) }), 'query'),
    // JSON is read whatever the content type says, since curl -d calls it a form.
    body:
      route.body && !isUpload
        ? validate(route.body, bytes.length > 0 ? readJson(bytes, 'The body') : {}, 'body')
        : undefined,
    upload: isUpload ? toUpload(route, bytes, request) : undefined,
    idempotencyKey: validate(idempotencyKey, request.headers['idempotency-key'], 'Idempotency-Key'),
    ifMatch: request.headers['if-match'],
  };
  return input as RouteRequest;
}

const idempotencyKey = Id.optional();

function toUpload(route: RouteSpec, bytes: Buffer, request: FastifyRequest): RouteRequest['upload'] {
  const media_type = request.mediaType ?? 'application/octet-stream';
  // A form is larger than the file in it, so a route that takes forms measures the file itself.
  const isForm = media_type === 'multipart/form-data' && route.accepts?.includes(media_type);
  if (!isForm && bytes.length > limits.uploadBytes)
    throw new TenonError('too_large', 'An upload may be 20 MiB at most.');
  return { media_type, content_type: request.headers['content-type'], base64: bytes.toString('base64') };
}
