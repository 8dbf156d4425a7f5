import { unescape } from 'node:querystring';
import { deleteSkill, type GuidanceScope, loadGuidance, ownerOf, putSkill, truncate } from '@tenon/contracts';
import { callRoute, type Command, type CommandContext, refuse } from './command.ts';

/** The skills that a session sees are its owner's. */
function scopeOfSession({ session: { group } }: CommandContext): GuidanceScope {
  return group ? { scope: 'group', group } : {};
}

export const skills: Command = {
  description: 'List the skills',
  async run({ bus, caller, session }) {
    const guidance = await bus.call(loadGuidance, {
      tenant: caller.tenant,
      owner: ownerOf(caller, session.group),
    });
    const lines = guidance.skills.map(
      ({ name, description }) => `${name}: ${truncate(description.replaceAll(/\s+/g, ' '), 160)}`,
    );
    return { text: lines.join('\n') || 'There is no skill.', data: guidance.skills };
  },
};

export const installSkill: Command = {
  description: 'Install a skill from a git repository',
  usage: 'url [name]',
  async run(context) {
    const [address = '', name, ...others] = context.argument.split(/\s+/);
    const url = URL.parse(address);
    if (!url || others.length > 0)
      refuse('Write /skill-install, a repository’s URL, and the skill’s name if it differs from that.');
    // The address of a folder's page, as GitHub and GitLab show it: …/repository/tree/main/skills/pdf
    const [, repository = url.pathname, ...within] =
      /^(.+?)(?:\/-)?\/(?:tree|blob)\/([^/]+)\/?(.*?)(?:\/?SKILL\.md|\/)?$/.exec(url.pathname) ?? [];
    const [ref, path] = within.map((part) => unescape(part));
    url.pathname = repository;
    const folder = (path || repository).split('/').findLast(Boolean);
    const { created, value } = await callRoute(context, putSkill, {
      params: { name: name ?? folder?.replace(/\.git$/, '').toLowerCase() },
      query: scopeOfSession(context),
      body: { git: url.href, ref, path },
    });
    const lines = [`${created ? 'Installed' : 'Replaced'} the skill ${value.name}.`, ...value.warnings];
    return { text: lines.join('\n'), data: value };
  },
};

export const removeSkill: Command = {
  description: 'Remove a skill of your own',
  usage: 'name',
  async run(context) {
    const name = context.argument || refuse('Write /skill-remove and the skill’s name.');
    await callRoute(context, deleteSkill, { params: { name }, query: scopeOfSession(context) });
    return { text: `Removed the skill ${name}.` };
  },
};
