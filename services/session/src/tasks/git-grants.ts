import type { ProjectSpec, RevealedGrants, TenantSpec } from '@tenon/contracts';
import { hostAndPort } from '@tenon/egress';

/** A fetch may reach the repository's host alone, with the project's credential for that address if it has one. */
export function gitGrants(
  repository: string,
  { repositories }: Pick<ProjectSpec, 'repositories'>,
  { egress_allow }: Pick<TenantSpec, 'egress_allow'>,
): RevealedGrants {
  const url = new URL(repository);
  const hosts = [`${url.hostname}:${hostAndPort(url).port}`];
  const grants = { hosts, egress_allow, files: {} };
  const credential = repositories.find((each) => covers(new URL(each.url), url));
  if (!credential) return { ...grants, env: {}, secrets: [] };

  const basic = Buffer.from(`${credential.username}:${credential.token.trim()}`).toString('base64');
  const env = {
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'http.extraHeader',
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${basic}`,
  };
  return { ...grants, env, secrets: [['git token', basic]] };
}

/** A server may read an encoded slash as a real one, and so leave the folder that the path seems to be in. */
function covers(folder: URL, url: URL): boolean {
  const pathOf = ({ pathname }: URL): string => `${pathname.replace(/(\.git)?\/?$/, '')}/`;
  return (
    folder.origin === url.origin && pathOf(url).startsWith(pathOf(folder)) && !/%2f|%5c|;/i.test(url.pathname)
  );
}
