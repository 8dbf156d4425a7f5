import { runInNewContext } from 'node:vm';
import { messageOf, TenonError } from '@tenon/contracts';

/** The schema is the caller's, and a pattern or a reference in it can take for ever. */
const timeout = 500;

/** An answer in JSON from an agent: asked for in the message, and checked here. */
export interface JsonOutput {
  instruction: string;
  /** Returns the JSON alone, or throws `invalid_output`. */
  check(text: string): string;
}

export async function jsonOutput(schema: Record<string, unknown>): Promise<JsonOutput> {
  const { Ajv2020 } = await import('ajv/dist/2020.js');
  const ajv = new Ajv2020({ strict: false, meta: false, validateSchema: false, validateFormats: false });
  const fits = withinTime(
    () => ajv.compile({ ...schema, $async: false }),
    (cause) => new TenonError('invalid_request', `The JSON schema of the answer cannot be used: ${cause}`),
  );
  return {
    instruction: `Give your final answer as JSON alone. It must fit this JSON Schema:\n${JSON.stringify(schema)}`,
    check(text) {
      const json = text.trim().replace(/^```(?:json)?(.*)```$/s, (_, inner: string) => inner.trim());
      withinTime(
        () => {
          if (!fits(JSON.parse(json))) throw new Error(ajv.errorsText(fits.errors, { dataVar: 'answer' }));
        },
        (cause) => new TenonError('invalid_output', `The agent’s answer is not the JSON asked for: ${cause}`),
      );
      return json;
    },
  };
}

function withinTime<T>(work: () => T, refusal: (cause: string) => TenonError): T {
  try {
    return runInNewContext('work()', { work }, { timeout }) as T;
  } catch (error) {
    throw refusal(messageOf(error));
  }
}
