import { queryDatesOf } from '../text/dates.ts';
import { labelTerm, queryTermsOf } from '../text/terms.ts';

const mostTerms = 256;

export interface TextQuery {
  /** Terms, with their weights. */
  words: Map<string, number>;
  dates: Map<string, number>;
  /** The words again, as they are indexed when they label a line. */
  labels: string[];
}

export function parseQuery(text: string, now: Date): TextQuery {
  const words = new Map([...queryTermsOf(text)].slice(0, mostTerms));
  const dates = new Map([...queryDatesOf(text, now)].slice(0, mostTerms));
  return { words, dates, labels: [...words.keys()].map(labelTerm) };
}
