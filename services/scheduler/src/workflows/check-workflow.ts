import { TenonError, type WorkflowSpec } from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import { checkTarget } from '../launches/targets.ts';
import { conditionTemplate, variablesOf } from '../templates/templates.ts';
import { ancestorsOf } from './step-graph.ts';
import { checkCommand, isCommand, mapStrings } from './step-input.ts';

/** Liquid renders what it does not know as nothing, so a mistake must be found before the workflow runs. */
async function checkTemplate(template: string, field: string, ended: ReadonlySet<string>): Promise<void> {
  for (const [root, name] of await variablesOf(template, field)) {
    if (root !== 'input' && root !== 'steps')
      throw new TenonError(
        'invalid_request',
        `${field}: there is no "${String(root)}", only input and steps.`,
      );
    if (root === 'steps' && typeof name === 'string' && !ended.has(name))
      throw new TenonError('invalid_request', `${field}: "${name}" is not a step that this one needs.`);
  }
  if (isCommand(field)) checkCommand(template, field);
}

export async function checkWorkflow(config: TenantConfig, workflow: WorkflowSpec): Promise<void> {
  const ancestors = ancestorsOf(workflow.steps);
  checkTarget(config, workflow);
  for (const [index, step] of workflow.steps.entries()) {
    const { agent, name, input, prompt, approval } = step;
    const field = `steps.${index}`;
    if (agent) checkTarget(config, { agent }, `${field}.`);
    const templates = { input, prompt, approval, if: step.if && conditionTemplate(step.if, `${field}.if`) };
    await mapStrings(templates, field, (text, at) =>
      checkTemplate(text, at, ancestors.get(name) ?? new Set()),
    );
  }
  if (workflow.output) await checkTemplate(workflow.output, 'output', new Set(ancestors.keys()));
}
