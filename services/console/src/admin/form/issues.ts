import { TenonError } from '@tenon/contracts';

export interface Issue {
  field: string;
  message: string;
}

/** The API names the fields at fault in `details.issues`, or starts its message with the one. */
export function issuesOf(error: unknown): Issue[] {
  if (!(error instanceof TenonError)) return [];
  const [, field, message] = /^([^\s:]+): (.+)$/s.exec(error.message) ?? [];
  return (error.details?.issues as Issue[] | undefined) ?? (field && message ? [{ field, message }] : []);
}

/** An issue of a list's item is shown at the list. */
export function issueAt(issues: Issue[], path: string): string | undefined {
  return issues.find(({ field }) => field === path || field.startsWith(`${path}.`))?.message;
}
