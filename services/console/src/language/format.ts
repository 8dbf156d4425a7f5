import { type Language, useLanguage } from './translations.ts';

export interface Format {
  time: (iso: string) => string;
  ago: (iso: string) => string;
  number: (value: number) => string;
  compact: (value: number) => string;
  percent: (share: number) => string;
  usd: (value: number) => string;
  bytes: (value: number) => string;
  duration: (ms: number) => string;
}

const timeUnits = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1000],
] as const;
const byteUnits = [
  ['gigabyte', 1e9],
  ['megabyte', 1e6],
  ['kilobyte', 1000],
] as const;

function formatFor(language: Language): Format {
  const numbers = (options: Intl.NumberFormatOptions): ((value: number) => string) => {
    const format = new Intl.NumberFormat(language, options);
    return (value) => format.format(value);
  };
  const inUnit = (value: number, unit: string): string =>
    numbers({
      style: 'unit',
      unit,
      unitDisplay: unit === 'byte' ? 'long' : 'short',
      maximumFractionDigits: value < 10 ? 1 : 0,
    })(value);
  const times = new Intl.DateTimeFormat(language, { dateStyle: 'medium', timeStyle: 'medium' });
  const relative = new Intl.RelativeTimeFormat(language, { numeric: 'auto' });
  const dollars = { style: 'currency', currency: 'USD', currencyDisplay: 'narrowSymbol' } as const;
  const [cents, fractions] = [numbers(dollars), numbers({ ...dollars, maximumSignificantDigits: 2 })];
  return {
    time: (iso) => times.format(new Date(iso)),
    ago: (iso) => {
      const ms = Date.parse(iso) - Date.now();
      const [unit, size] = timeUnits.find(([, size]) => Math.abs(ms) >= size) ?? ['second', 1000];
      return relative.format(Math.trunc(ms / size), unit);
    },
    number: numbers({}),
    compact: numbers({ notation: 'compact' }),
    percent: numbers({ style: 'percent' }),
    // One model call often costs less than a cent.
    usd: (value) => (value > 0 && value < 0.1 ? fractions(value) : cents(value)),
    bytes: (value) => {
      const [unit, size] = byteUnits.find(([, size]) => value >= size) ?? ['byte', 1];
      return inUnit(value / size, unit);
    },
    duration: (ms) => {
      const [unit, size] = timeUnits.find(([, size]) => ms >= size) ?? ['millisecond', 1];
      return inUnit(ms / size, unit);
    },
  };
}

const formats: Partial<Record<Language, Format>> = {};

export function useFormat(): Format {
  const language = useLanguage();
  return (formats[language] ??= formatFor(language));
}
