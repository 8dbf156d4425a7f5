import { expect, test } from 'vitest';
import { gitGrants } from './git-grants.ts';

const repositories = ['https://git.test/team/', 'https://git.test/solo/app.git'].map((url) => ({
  url,
  username: 'u',
  token: 't',
}));

test.each([
  ['https://git.test/team/app.git', true],
  ['https://GIT.test:443/solo/app', true],
  ['https://git.test/solo/app-two.git', false],
  ['https://git.test/team/../other/app.git', false],
  ['https://git.test/team/..%2Fother/app.git', false],
  ['http://git.test/team/app.git', false],
  ['https://git.test.other.test/team/app.git', false],
])('whether a fetch of %s gets a token is %s', (url, gets) => {
  expect('GIT_CONFIG_COUNT' in gitGrants(url, { repositories }, { egress_allow: [] }).env).toBe(gets);
});
