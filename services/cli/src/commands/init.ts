import { basename } from 'node:path';
import { hasCode, Name, projects, type ProjectSpec, validate } from '@tenon/contracts';
import { type Command, Option } from 'commander';
import { collect, pairs } from '../client/arguments.ts';
import { call } from '../client/connect.ts';
import { print } from '../client/output.ts';
import { gatherMistakes } from '../files/mistakes.ts';
import { type ClientName, clients, clientsInUse, configOf } from '../init/client-configs.ts';
import { withRules } from '../init/delegation-rules.ts';
import { makeEdit, planEdit } from '../init/edits.ts';
import { findChecks } from '../init/find-checks.ts';
import { launchOf, shakeHands } from '../init/handshake.ts';
import {
  changeProject,
  localProjectName,
  type ProjectChanges,
  projectFile,
  readProject,
} from '../init/project-file.ts';
import { writeManifests } from '../manifests/format.ts';

interface InitOptions extends ProjectChanges {
  client?: ClientName[];
}

export function define(command: Command): void {
  command
    .option('--project <name>', 'the project’s name in the tenant; by default, the folder’s')
    .option('--check <name=command>', 'add or change a check; may be repeated', pairs)
    .option('--setup <command>', 'what installs the dependencies')
    .option('--host <host>', 'a host that the set-up may reach; may be repeated', collect)
    .option('--agent <name>', 'the worker')
    .option('--drafts', 'accept tasks that have no check')
    .addOption(
      new Option('--client <names...>', 'by default, those that the project has a config of').choices(
        Object.keys(clients),
      ),
    )
    .action(init);
}

/** Every file is read and every change worked out before any is made, so a mistake in one leaves all as they were. */
async function init(options: InitOptions): Promise<void> {
  const written = await localProjectName('.');
  const name = validate(Name, options.project ?? written ?? nameOfFolder(), 'project');
  const fresh = written ? undefined : await firstManifest(name);
  const launch = launchOf(name);
  const manifest = await planEdit(projectFile, (text) => changeProject(fresh ?? text, options));
  const { spec } = await readProject(manifest.text);
  const configs = await gatherMistakes([...new Set(options.client ?? clientsInUse())], (client) =>
    planEdit(configOf(client), (text) => clients[client].merge(text, configOf(client), launch)),
  );
  const edits = [manifest, ...configs, await planEdit('AGENTS.md', (text) => withRules(text, 'AGENTS.md'))];

  const registered = await call(projects.put, { params: { name }, body: spec as ProjectSpec }).then(
    () => true,
    (error: unknown) => (hasCode(error, 'forbidden') ? false : Promise.reject(error)),
  );
  edits.forEach(makeEdit);
  const { checks, require_checks, model } = await shakeHands(launch);

  const lines = [
    ...edits.map(({ file, outcome }) => `${outcome.padEnd(9)} ${file}`),
    `The handshake works. Project: ${name}. Model: ${model ?? 'none'}. Checks: ${checks.join(', ') || 'none'}.`,
    !registered &&
      `Only an admin can change the tenant’s checks. Ask one to run: tenon apply -f ${projectFile}`,
    checks.length === 0 && require_checks && 'A task needs a check. Add one with --check NAME=COMMAND.',
    process.env.TENON_KEY && 'The entry holds no key: give the client TENON_KEY, or use `tenon login`.',
    configs.some(({ outcome }) => outcome !== 'unchanged') &&
      'Restart the client, so that it finds the server.',
  ];
  const files = edits.map(({ file, outcome }) => ({ file, outcome }));
  print({ project: name, registered, checks, files }, lines.filter(Boolean).join('\n'));
}

function nameOfFolder(): string {
  const name = basename(process.cwd()).replaceAll(/[^\w.-]+/g, '-');
  return name.replace(/^[\W_]+/, '').slice(0, 64) || 'project';
}

/** A project that the tenant has already is taken as it is, so that a second checkout does not write over it. */
async function firstManifest(name: string): Promise<string> {
  const known = await call(projects.get, { params: { name } }).catch((error: unknown) =>
    hasCode(error, 'not_found') ? undefined : Promise.reject(error),
  );
  const stamp = { name: undefined, revision: undefined, updated_at: undefined };
  return writeManifests([
    { kind: 'project', name, spec: known ? { ...known, ...stamp } : await findChecks() },
  ]);
}
