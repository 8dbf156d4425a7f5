import type { TenonClient } from '@tenon/client';
import {
  type Document,
  getMcpStatus,
  listMcpTools,
  type McpServerSpec,
  mcpServers,
  messageOf,
} from '@tenon/contracts';
import { listAll } from '../client/connect.ts';
import {
  allowPrivateHost,
  type Finding,
  fixFor,
  ok,
  problem,
  skipped,
  storeMissingSecret,
  trustCertificate,
} from './finding.ts';

const fixes: [RegExp, string][] = [
  allowPrivateHost,
  storeMissingSecret,
  trustCertificate,
  [/\b40[13]\b/, 'The server refuses the credential. Correct its headers, or set up oauth.'],
];

export async function checkMcpServers(client: TenonClient): Promise<Finding[]> {
  const servers = await listAll(mcpServers.list, {}, { client });
  if (servers.length === 0) return [skipped('MCP servers', 'There are none.')];
  return Promise.all(servers.map((server) => check(client, server)));
}

async function check(client: TenonClient, { name, enabled, url }: Document<McpServerSpec>): Promise<Finding> {
  const subject = `MCP server ${name}`;
  const params = { name };
  if (!enabled) return skipped(subject, 'It is disabled.');
  try {
    const { data, quarantined } = await client.call(listMcpTools, { params });
    if (quarantined.length === 0) return ok(subject, `It offers ${data.length} tools.`);
    const held = quarantined.map((tool) => `${tool.name} (${tool.reason})`).join(', ');
    return problem(
      subject,
      `No model is offered ${held}.`,
      'Update the server, or report this to its makers.',
    );
  } catch (error) {
    const status = await client.call(getMcpStatus, { params }).catch(() => undefined);
    if (status?.state === 'needs_authorization')
      return problem(
        subject,
        'You have not signed in to it.',
        `Open the address from \`tenon api POST /v1/mcp-servers/${name}/authorization\`.`,
      );
    const cause = [messageOf(error), status?.last_error?.stderr?.trim()].filter(Boolean).join('\n');
    const otherwise = url
      ? 'Check its url, and that the server is running.'
      : 'Its command runs in the sandbox: the program must be installed where the MCP proxy runs, and the hosts that it needs listed in hosts.';
    return problem(subject, cause, fixFor(cause, fixes, otherwise));
  }
}
