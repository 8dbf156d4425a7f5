import {
  agentPrefix,
  AgentWork,
  Name,
  NewSession,
  type RawMessage,
  TenonError,
  textOf,
  type UserPart,
  validate,
} from '@tenon/contracts';
import type { Question } from '../dialect.ts';

export interface AgentInput {
  agent: string;
  work: AgentWork;
  /** The session to make, if the request names none. */
  newSession(): NewSession;
}

export function readAgentInput({ model, prompt, choices }: Question): AgentInput {
  const agent = validate(Name, model.slice(agentPrefix.length), 'model');
  if (prompt.tools.length > 0) refuse('tools: an agent uses its own tools, and cannot call the client’s.');
  if (prompt.passthrough?.only) refuse(`${prompt.passthrough.only}: an agent takes text and images only.`);
  if (choices > 1) refuse('n: an agent gives one answer.');

  const at = prompt.messages.findLastIndex(({ role }) => role === 'user');
  const last = prompt.messages[at];
  if (last?.role !== 'user') refuse('An agent needs a user message to answer.');
  const input = last.parts.map(storable);
  const format = prompt.response_format;
  const output_schema = format && (format.type === 'json_schema' ? format.schema : { type: 'object' });

  return {
    agent,
    work: validate(AgentWork, { input, output_schema }, 'messages'),
    newSession() {
      if (at < prompt.messages.length - 1) refuse('The conversation must end with a user message.');
      // An agent's instructions are an admin's to write, so the caller's have the standing of a user's message.
      const system: RawMessage = { role: 'user', parts: [{ type: 'text', text: prompt.system }] };
      const messages = [system, ...prompt.messages.slice(0, at)].flatMap(toSeed);
      return validate(NewSession, { agent, messages }, 'messages');
    },
  };
}

function toSeed(message: RawMessage): NewSession['messages'] {
  if (message.role === 'tool') return [];
  if (message.role === 'assistant') {
    const content = textOf(message.parts);
    return content.trim() ? [{ role: 'assistant', content }] : [];
  }
  const content = message.parts.map(storable).filter((part) => part.type !== 'text' || part.text.trim());
  return content.length > 0 ? [{ role: 'user', content }] : [];
}

function storable(part: Extract<RawMessage, { role: 'user' }>['parts'][number]): UserPart {
  return part.type === 'image_url' ? refuse('An agent takes an image as base64 data, not by URL.') : part;
}

function refuse(message: string): never {
  throw new TenonError('invalid_request', message);
}
