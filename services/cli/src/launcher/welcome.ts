import { TenonClient } from '@tenon/client';
import { createConsoleLink, messageOf } from '@tenon/contracts';
import { keyFile } from '@tenon/servers';

/** Tenon runs without Valkey, which keeps the links, so a failure is only told. */
export function consoleLink(url: string, adminKey: string): Promise<string> {
  return new TenonClient({ url, key: adminKey })
    .call(createConsoleLink, { body: { tenant: 'default', platform: true } })
    .then(
      ({ path }) => url + path,
      (error: unknown) => `No link could be made. ${messageOf(error)}`,
    );
}

/** Says where things are, and gives a first request to paste. It prints no key. */
export function welcome(home: string, url: string, hasModel: boolean, link: string): string {
  const adminKey = process.env.TENON_ADMIN_KEY ? 'TENON_ADMIN_KEY' : keyFile(home, 'admin');
  const noModel = `No model is set up yet. The console asks for one, or start again with:

  TENON_PROVIDER_URL=https://api.openai.com/v1 TENON_PROVIDER_KEY=… TENON_MODEL=… npm start

`;
  return `
Tenon is ready at ${url}

Open the console. This link signs you in once, within 30 minutes; "tenon console" prints another:

  ${link}

  API reference           ${url}/openapi.json
  Key of tenant "default" ${keyFile(home, 'default')}
  Platform admin key      ${adminKey}

${hasModel ? '' : noModel}A first request:

  AUTH="Authorization: Bearer $(cat '${keyFile(home, 'default')}')"
  SESSION=$(curl -s -X POST -H "$AUTH" ${url}/v1/sessions | cut -d'"' -f4)
  curl -H "$AUTH" ${url}/v1/sessions/$SESSION/runs -d '{"input": "Hello", "wait": true}'

Ctrl-C stops everything.`;
}
