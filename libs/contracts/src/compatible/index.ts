export { MessagesRequest, TokenCountRequest } from './anthropic.ts';
export { ChatRequest } from './chat.ts';
export { ResponsesRequest } from './responses.ts';
export * from './routes.ts';
