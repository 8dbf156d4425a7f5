import { z } from 'zod';

/** A page's origin as a browser sends it. The scheme is free, since a mobile app's web view has its own. */
function originOf(text: string): string | undefined {
  const url = URL.parse(text);
  if (!url?.host || url.host.includes('*')) return undefined;
  const origin = `${url.protocol}//${url.host}`;
  return url.href === origin || url.href === `${origin}/` ? origin : undefined;
}

export const AllowedOrigins = z
  .array(
    z
      .string()
      .max(300)
      .overwrite((text) => originOf(text) ?? text)
      .refine(originOf, 'Expected an origin such as https://app.example.com, with no path or wildcard'),
  )
  .max(200)
  .default([])
  .describe('The pages that may call the API and open WebSockets.');
