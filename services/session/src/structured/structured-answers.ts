import { Injectable } from '@nestjs/common';
import {
  type AgentWork,
  type Caller,
  messageOf,
  type ModelAnswer,
  type OutputSchema,
  readJson,
  TenonError,
  textOf,
  withoutFence,
} from '@tenon/contracts';
import type { Feature, Setup } from '../loop/feature.ts';
import { eventsOf } from '../loop/history.ts';
import type { Completion, RunContext } from '../loop/run.ts';
import { JsonSchemas } from './json-schemas.ts';

const source = 'output_schema';
const retries = 2;

/** Holds a run's final answer to a JSON Schema. It is asked for in words, which works with every model and with tools. */
@Injectable()
export class StructuredAnswers implements Feature {
  constructor(private readonly schemas: JsonSchemas) {}

  /** The schema to store with a new run. */
  async accept(
    { tenant }: Caller,
    { output_schema, when_busy }: AgentWork,
  ): Promise<OutputSchema | undefined> {
    if (!output_schema) return undefined;
    if (when_busy === 'steer')
      throw new TenonError(
        'invalid_request',
        'output_schema: a message that steers a run cannot change its schema.',
      );
    await this.schemas.assertUsable(tenant, output_schema, 'output_schema');
    return output_schema;
  }

  beforeRun(run: RunContext, setup: Setup): undefined {
    const schema = schemaOf(run);
    if (!schema) return;
    setup.system.push(
      `Give your final answer as JSON alone, with no other text. It must fit this JSON Schema:\n${JSON.stringify(schema)}`,
    );
  }

  beforeStop(run: RunContext, answer: ModelAnswer): Promise<boolean> | undefined {
    const schema = schemaOf(run);
    return schema && this.needsRetry(run, schema, answer);
  }

  conclude(run: RunContext, completion: Completion): Completion | undefined {
    if (!schemaOf(run)) return undefined;
    const output = withoutFence(completion.output);
    return { ...completion, output, output_json: parse(output) };
  }

  private async needsRetry(run: RunContext, schema: OutputSchema, answer: ModelAnswer): Promise<boolean> {
    const faults = await this.faultsOf(run, schema, answer);
    if (faults.length === 0) return false;
    const cause = faults.join('; ');
    if (eventsOf(run, 'context.added').filter(({ data }) => data.source === source).length >= retries) {
      const message = `After ${retries} retries, the answer still does not fit its JSON Schema: ${cause}`;
      throw new TenonError('invalid_output', message, { faults });
    }
    const text = `Your answer does not fit the JSON Schema: ${cause}\nGive it again, as JSON alone.`;
    run.record({ type: 'context.added', data: { source, text } });
    return true;
  }

  private async faultsOf(run: RunContext, schema: OutputSchema, answer: ModelAnswer): Promise<string[]> {
    if (answer.stop_reason === 'length') return ['it was cut off at the limit of output tokens'];
    let value: unknown;
    try {
      value = parse(withoutFence(textOf(answer.parts)));
    } catch (error) {
      return [messageOf(error)];
    }
    return this.schemas.faults(run.scope.tenant, schema, value, 'answer');
  }
}

function schemaOf({ kind, options, agent }: RunContext): OutputSchema | undefined {
  return kind === 'agent' ? (options.output_schema ?? agent.output_schema) : undefined;
}

function parse(text: string): unknown {
  return readJson(Buffer.from(text), 'it');
}
