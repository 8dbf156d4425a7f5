const dayMs = 86_400_000;
const months = 'january february march april may june july august september october november december'.split(
  ' ',
);
const monthName = `(?<name>${months.join('|')}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\\b\\.?)`;
const ordinal = String.raw`(?<day>\d{1,2})(?:st|nd|rd|th)?\b`;
const yearAfter = String.raw`(?:,? ?(?<year>\d{4}))?\b`;

/** The most specific first: what one has matched, the next does not see. */
const written = [
  String.raw`\b(?<year>\d{4})[-/](?<month>\d{1,2})(?:[-/](?<day>\d{1,2}))?(?!\d)`,
  String.raw`(?:(?<year>\d{4})[年년] ?)?(?<month>\d{1,2})[月월](?: ?(?<day>\d{1,2})[日号일])?`,
  String.raw`\b${ordinal} (?:of )?${monthName}${yearAfter}`,
  String.raw`\b${monthName} ${ordinal}${yearAfter}`,
  String.raw`\b${monthName},? (?:of )?(?<year>\d{4})\b`,
  String.raw`\b(?:in|of|during|since|last|this|early|mid|late)[ -]${monthName}\b`,
  String.raw`\b(?:in|of|during) (?<year>(?:19|20)\d\d)\b|(?<year>\d{4})[年년]`,
].map((source) => new RegExp(source, 'giu'));

/** Each names the days from so many ago to so many ago. */
const relative: [RegExp, number, number][] = [
  [/\btoday\b|今天|今日|오늘/i, 0, 0],
  [/\byesterday\b|\blast night\b|昨天|昨日|어제/i, 1, 1],
  [/\bthis week\b|本周|这周|今週|이번 ?주/i, 0, 6],
  [/\blast week\b|上周|先週|지난 ?주/i, 1, 13],
];
const lastMonth = /\blast month\b|上个?月|先月|지난 ?달/i;

const dayTerm = (time: number): string => `@${new Date(time).toISOString().slice(0, 10)}`;
const padded = (value: number | string): string => String(value).padStart(2, '0');

/** A memory's UTC day, month and year, and its day and month in any year. */
export function dateTermsOf(at: string): string[] {
  const day = dayTerm(Date.parse(at));
  return [day, day.slice(0, 8), day.slice(0, 5), `@-${day.slice(6)}`, `@-${day.slice(6, 8)}`];
}

/** The terms of the dates that a query names, each with its weight. */
export function queryDatesOf(query: string, now: Date): Map<string, number> {
  const terms = new Map<string, number>();
  let rest = query;
  for (const pattern of written) {
    for (const { groups = {} } of rest.matchAll(pattern)) {
      for (const [term, weight] of termsOfDate(groups))
        terms.set(term, Math.max(weight, terms.get(term) ?? 0));
    }
    rest = rest.replaceAll(pattern, ' ');
  }
  for (const [pattern, from, to] of relative) {
    if (!pattern.test(query)) continue;
    for (let ago = from; ago <= to; ago++) terms.set(dayTerm(now.getTime() - ago * dayMs), 1);
  }
  if (lastMonth.test(query))
    terms.set(dayTerm(Date.UTC(now.getUTCFullYear(), now.getUTCMonth(), 0)).slice(0, 8), 1);
  return terms;
}

function termsOfDate({ year, month, name, day }: Record<string, string | undefined>): [string, number][] {
  const number = name
    ? months.findIndex((full) => full.startsWith(name.slice(0, 3).toLowerCase())) + 1
    : Number(month);
  if (!name && !month) return [[`@${year}`, 1]];
  const inMonth = `@${year ?? ''}-${padded(number)}`;
  if (!day) return [[inMonth, 1]];
  // People speak of a day's events for some days after it.
  const following = [1, 2, 3].map((days): [string, number] => {
    const term = dayTerm(Date.UTC(Number(year ?? 2000), number - 1, Number(day) + days));
    return [year ? term : `@-${term.slice(6)}`, 0.5];
  });
  return [[`${inMonth}-${padded(day)}`, 1], [inMonth, 0.5], ...following];
}
