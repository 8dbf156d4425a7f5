import { readFileSync } from 'node:fs';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Files that start servers of their own are the slow ones however short they are, so they must not come last. */
export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => {
      const source = readFileSync(moduleId, 'utf8');
      if (!source.includes('@tenon/testing')) return 2;
      return source.includes('useSharedTenon') && !/useTenon|useBrowser/.test(source) ? 1 : 0;
    };
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}
