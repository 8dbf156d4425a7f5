import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  Charge,
  type Chargeback,
  getChargeback,
  getTenantUsage,
  getUsage,
  groupsOf,
  type InputOf,
  type UsageQuery,
  type UsageReport,
  UsageTotal,
} from '@tenon/contracts';
import { type Exchange, Respond } from '../http/respond.ts';

/** The router makes the report. This only chooses its format. */
@Controller()
export class UsageController {
  constructor(private readonly bus: Bus) {}

  @Respond(getUsage)
  async report(input: InputOf<typeof getUsage>, exchange: Exchange): Promise<UsageReport | undefined> {
    return answer(await this.bus.call(getUsage, input), input.query, columnsOf(input.query), exchange);
  }

  @Respond(getTenantUsage)
  async reportToOperator(
    input: InputOf<typeof getTenantUsage>,
    exchange: Exchange,
  ): Promise<UsageReport | undefined> {
    return answer(await this.bus.call(getTenantUsage, input), input.query, columnsOf(input.query), exchange);
  }

  @Respond(getChargeback)
  async chargeBack(
    input: InputOf<typeof getChargeback>,
    exchange: Exchange,
  ): Promise<Chargeback | undefined> {
    const columns = [...groupsOf(input.query), ...Object.keys(Charge.shape)];
    return answer(
      await this.bus.call(getChargeback, input, { timeoutMs: 300_000 }),
      input.query,
      columns,
      exchange,
    );
  }
}

function columnsOf({ group_by }: UsageQuery): string[] {
  return [group_by, ...Object.keys(UsageTotal.shape)];
}

async function answer<Report extends { data: Record<string, unknown>[] }>(
  report: Report,
  query: Pick<UsageQuery, 'format'>,
  columns: string[],
  { request, reply }: Exchange,
): Promise<Report | undefined> {
  const wantsCsv = query.format ? query.format === 'csv' : request.headers.accept?.includes('text/csv');
  if (!wantsCsv) return report;
  const { stringify } = await import('csv-stringify/sync');
  // By position, since the library would take the dot in a label's name for a path.
  const rows = [columns, ...report.data.map((row) => columns.map((column) => row[column]))];
  const csv = stringify(rows, {
    // Without the mark, Excel reads UTF-8 in the machine's own code page.
    bom: true,
    record_delimiter: 'windows',
    // A user's id is any text. A spreadsheet must not run it, nor split it where its locale splits fields.
    escape_formulas: true,
    quoted_match: /[;\t\r\n]/,
    cast: { number: (value) => (Number.isInteger(value) ? String(value) : value.toFixed(9)) },
  });
  await reply
    .type('text/csv; charset=utf-8')
    .header('content-disposition', 'attachment; filename="usage.csv"')
    .send(csv);
  return undefined;
}
