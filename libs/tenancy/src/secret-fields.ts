const reference = /\$\{secret:([\w.-]+)\}/g;

export function referencesIn(text: string): string[] {
  return Array.from(text.matchAll(reference), ([, name = '']) => name);
}

export function fillReferences(text: string, valueOf: (name: string) => string): string {
  return text.replaceAll(reference, (_, name: string) => valueOf(name));
}

/** Returns a copy of a document in which each string at one of the paths has been replaced. */
export function mapSecretFields<Body>(
  body: Body,
  paths: readonly string[],
  replace: (text: string, path: string) => string,
): Body {
  const visit = (value: unknown, [step, ...rest]: string[], at: string[]): unknown => {
    if (step === undefined) return typeof value === 'string' ? replace(value, at.join('.')) : value;
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(value).map(([key, child]: [string, unknown]) => [
      key,
      step === '*' || step === key ? visit(child, rest, [...at, key]) : child,
    ]);
    return Array.isArray(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
  };
  return paths.reduce((result, path) => visit(result, path.split('.'), []) as Body, body);
}
