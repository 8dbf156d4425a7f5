import { abbreviate } from '@tenon/contracts';
import stringWidth from 'string-width';
import { globalOptions } from '../program.ts';
import { printable } from './printable.ts';

/** Prints the value as JSON under --json, and otherwise the text for people. */
export function print(value: unknown, text: string = JSON.stringify(value, null, 2)): void {
  const shown = globalOptions().json ? asJson(value) : printable(text);
  if (shown) console.log(shown);
}

/** JSON.stringify leaves DEL and the C1 controls as they are, and a terminal obeys some of those. */
function asJson(value: unknown, indent: number = 2): string {
  return JSON.stringify(value ?? null, null, indent).replaceAll(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}

type Cell = string | number | boolean | null | undefined;

/** For each heading, a row's cell. */
export type Columns<Row> = Record<string, (row: Row) => Cell>;

const widestCell = 72;

export function printTable<Row>(rows: Row[], columns: Columns<Row>): void {
  print(rows, table(rows, columns));
  if (rows.length === 0 && !globalOptions().json) console.error('There are none.');
}

export function table<Row>(rows: Row[], columns: Columns<Row>): string {
  if (rows.length === 0) return '';
  const lines = [
    Object.keys(columns).map((heading) => heading.toUpperCase()),
    ...rows.map((row) => Object.values(columns).map((cell) => oneLine(String(cell(row) ?? '')) || '-')),
  ];
  const widths = Object.keys(columns).map((_, index) =>
    lines.reduce((widest, cells) => Math.max(widest, stringWidth(cells[index] ?? '')), 0),
  );
  const pad = (cell: string, index: number): string =>
    cell + ' '.repeat((widths[index] ?? 0) - stringWidth(cell));
  return lines.map((cells) => cells.map(pad).join('  ').trimEnd()).join('\n');
}

export function oneLine(text: string, length: number = widestCell): string {
  return abbreviate(printable(text).replaceAll(/\s+/g, ' ').trim(), length);
}

/** For the person, and never part of what a program reads from stdout. */
export function tell(text: string): void {
  console.error(printable(text));
}

/** To the minute, in the local time zone. */
export function shortTime(time: string | null | undefined): string | undefined {
  return time ? new Date(time).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' }) : undefined;
}
