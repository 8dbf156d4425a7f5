import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, TenonError } from '@tenon/contracts';
import { z } from 'zod';
import type { Environment } from './environment.ts';

const KubernetesVariables = z.object({
  TENON_KUBERNETES_URL: z.url().default('https://kubernetes.default.svc'),
  TENON_KUBERNETES_ACCOUNT: z.string().default('/var/run/secrets/kubernetes.io/serviceaccount'),
});

/** Posts an object to the API server as this pod's service account. It is `conflict` if the object exists. */
export async function createInKubernetes<Created>(
  environment: Environment,
  path: string,
  object: object,
): Promise<Created> {
  const { TENON_KUBERNETES_URL: url, TENON_KUBERNETES_ACCOUNT: account } =
    environment.read(KubernetesVariables);
  const { Client } = await import('undici');
  // Read each time, since the kubelet replaces them.
  const [token, ca] = await Promise.all(
    ['token', 'ca.crt'].map((name) => readFile(join(account, name), 'utf8')),
  );
  const client = new Client(url, { connect: { ca } });
  try {
    const { statusCode, body } = await client.request({
      method: 'POST',
      path,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(object),
      signal: AbortSignal.timeout(10_000),
    });
    if (statusCode < 300) return (await body.json()) as Created;
    const code = statusCode === 409 ? 'conflict' : 'unavailable';
    throw new TenonError(code, `Kubernetes answered ${statusCode}: ${await body.text()}`);
  } catch (error) {
    if (error instanceof TenonError) throw error;
    throw new TenonError('unavailable', `Cannot reach Kubernetes at ${url}: ${messageOf(error)}`);
  } finally {
    await client.destroy();
  }
}
