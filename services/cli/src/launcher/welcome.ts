import { keyFile } from '@tenon/servers';

/** Says where things are, and gives a first request to paste. It prints no key. */
export function welcome(home: string, url: string, hasModel: boolean): string {
  const adminKey = process.env.TENON_ADMIN_KEY ? 'TENON_ADMIN_KEY' : keyFile(home, 'admin');
  const noModel = `No model is set up yet. Start again with one, or add a provider through the API:

  TENON_PROVIDER_URL=https://api.openai.com/v1 TENON_PROVIDER_KEY=… TENON_MODEL=… npm start

`;
  return `
Tenon is ready at ${url}

  API reference           ${url}/openapi.json
  Key of tenant "default" ${keyFile(home, 'default')}
  Platform admin key      ${adminKey}

${hasModel ? '' : noModel}A first request:

  AUTH="Authorization: Bearer $(cat '${keyFile(home, 'default')}')"
  SESSION=$(curl -s -X POST -H "$AUTH" ${url}/v1/sessions | cut -d'"' -f4)
  curl -H "$AUTH" ${url}/v1/sessions/$SESSION/runs -d '{"input": "Hello", "wait": true}'

Ctrl-C stops everything.`;
}
