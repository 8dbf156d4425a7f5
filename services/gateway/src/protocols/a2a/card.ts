import type { IncomingHttpHeaders } from 'node:http';
import { A2A_PROTOCOL_VERSION, AgentCard } from '@a2a-js/sdk';
import type { AgentVisit } from '../agent-visit.ts';

export const legacyVersion = '0.3';

/** The specification takes a request that names no version to be of 0.3. */
export function versionOf(headers: IncomingHttpHeaders): string {
  return headers['a2a-version']?.toString() || legacyVersion;
}

export function cardOf(visit: AgentVisit): AgentCard {
  const { name, revision, description = `The agent ${name}` } = visit.agent;
  const url = visit.urlOf(`/v1/agents/${name}/a2a`);
  return AgentCard.fromJSON({
    name,
    description,
    version: String(revision),
    supportedInterfaces: [A2A_PROTOCOL_VERSION, legacyVersion].map((protocolVersion) => ({
      url,
      protocolBinding: 'JSONRPC',
      protocolVersion,
    })),
    capabilities: { streaming: true, pushNotifications: false },
    securitySchemes: { key: { httpAuthSecurityScheme: { scheme: 'Bearer', description: 'A Tenon key' } } },
    securityRequirements: [{ schemes: { key: { list: [] } } }],
    defaultInputModes: ['text/plain', 'application/json', '*/*'],
    defaultOutputModes: ['text/plain', 'application/json'],
    skills: [{ id: name, name, description, tags: ['agent'] }],
  });
}

export function cardJson(visit: AgentVisit, headers: IncomingHttpHeaders): Record<string, unknown> {
  const card = cardOf(visit);
  const json = AgentCard.toJSON(card) as Record<string, unknown>;
  if (versionOf(headers) !== legacyVersion) return json;
  const { supportedInterfaces: _interfaces, securityRequirements: _requirements, ...shared } = json;
  return {
    ...shared,
    protocolVersion: '0.3.0',
    url: card.supportedInterfaces[0]?.url,
    preferredTransport: 'JSONRPC',
    securitySchemes: { key: { type: 'http', scheme: 'Bearer' } },
    security: [{ key: [] }],
  };
}
