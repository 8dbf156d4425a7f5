import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type GitSource, runIsolated, TenonError, truncate } from '@tenon/contracts';
import { hostAndPort } from '@tenon/egress';
import { ConfigsStore } from '@tenon/tenancy';

const timeLimitMs = 60_000;

/** Nothing is checked out, so no hook, filter or link of the repository ever takes effect. */
const script = `
set -eu
name=$1 ref=$2 path=$3
export GIT_TERMINAL_PROMPT=0 GIT_ALLOW_PROTOCOL=http:https
mkdir out
git init -q --bare repository
export GIT_DIR=repository
# A static web server cannot serve a shallow fetch.
git fetch -q --depth 1 -- "$URL" "$ref" 2>/dev/null || git fetch -q -- "$URL" "$ref"
if [ -z "$path" ]; then
  found=$(git -c core.quotePath=false ls-tree -r --name-only FETCH_HEAD | grep -m 1 -E "(^|/)$name/SKILL\\.md$" || true)
  path=\${found%/SKILL.md}
fi
git archive --format=tar.gz -o out/archive "FETCH_HEAD:$path"
git rev-parse 'FETCH_HEAD^{commit}' > out/commit
`;

/** Fetches a skill's folder with git, in a sandbox that can reach only the repository's host. */
@Injectable()
export class GitSkills {
  constructor(
    private readonly configs: ConfigsStore,
    private readonly bus: Bus,
  ) {}

  /** The folder as an archive, to be read like an uploaded one. */
  async fetch(
    tenant: string,
    name: string,
    { git, ref, path }: GitSource,
  ): Promise<{ base64: string; source: string }> {
    const config = await this.configs.latest(tenant);
    const url = new URL(git);
    const shown = url.origin + url.pathname;
    const { ok, output, files } = await this.bus.call(
      runIsolated,
      {
        script,
        args: [name, ref, path.replaceAll(/^\.?\/+|\/+$/g, '')],
        env: { URL: url.href },
        hosts: [`${url.hostname}:${hostAndPort(url).port}`],
        egress_allow: config.tenant.egress_allow,
        collect: 'out',
        timeout_ms: timeLimitMs,
      },
      { plane: config.plane, timeoutMs: timeLimitMs * 2 },
    );
    if (!ok || !files.archive) {
      // The URL may carry a token, as its user name or its password.
      const cause = output.replaceAll(/\/\/[^/\s]*@/g, '//').trim();
      throw new TenonError('invalid_request', `git: ${shown} could not be read: ${truncate(cause, 1000)}`);
    }
    const commit = /^[0-9a-f]{40,64}/.exec(Buffer.from(files.commit ?? '', 'base64').toString())?.[0];
    return { base64: files.archive, source: `${shown}#${commit}` };
  }
}
