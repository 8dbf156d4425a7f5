import { TenonError, type WorkflowStep } from '@tenon/contracts';

export function needsOf(steps: readonly WorkflowStep[], index: number): string[] {
  const before = steps[index - 1];
  return steps[index]?.needs ?? (before ? [before.name] : []);
}

/** For each step, all those that end before it starts. Refuses unknown and repeated names, and cycles. */
export function ancestorsOf(steps: readonly WorkflowStep[]): Map<string, Set<string>> {
  const ancestors = new Map<string, Set<string>>();
  const refuse = (index: number, field: string, message: string): never => {
    throw new TenonError('invalid_request', `steps.${index}.${field}: ${message}`);
  };
  const visit = (index: number, name: string, path: string[]): Set<string> => {
    if (path.includes(name))
      refuse(index, 'needs', `these wait for each other: ${[...path, name].join(', ')}.`);
    const known = ancestors.get(name);
    if (known) return known;
    const all = needsOf(steps, index).flatMap((need) => {
      const at = steps.findIndex((step) => step.name === need);
      if (at === -1) refuse(index, 'needs', `there is no step "${need}".`);
      return [need, ...visit(at, need, [...path, name])];
    });
    ancestors.set(name, new Set(all));
    return new Set(all);
  };
  for (const [index, { name }] of steps.entries()) {
    if (steps.findIndex((step) => step.name === name) < index)
      refuse(index, 'name', `"${name}" is used twice.`);
    visit(index, name, []);
  }
  return ancestors;
}
