import { Injectable } from '@nestjs/common';
import { type Charge, type Chargeback, type ChargebackQuery, groupsOf } from '@tenon/contracts';
import { Database } from '@tenon/database';

type Row = Charge & { names: (string | null)[] };

@Injectable()
export class ChargebackStore {
  constructor(private readonly database: Database) {}

  async report(query: ChargebackQuery): Promise<Chargeback> {
    const groups = groupsOf(query);
    const start = (month?: string): string | undefined => month && `${month.slice(0, 7)}-01T00:00:00Z`;
    const [{ names: _none, ...total }, ...rows] = await this.database.lookup<[Row, ...Row[]]>('chargeback', {
      groups,
      from: start(query.from) ?? '-infinity',
      to: start(query.to) ?? 'infinity',
      code: query.tenant,
    });
    const data = rows.map(({ names, ...sums }) => ({
      ...Object.fromEntries(groups.map((group, index) => [group, names[index]])),
      ...sums,
    }));
    return { data, total };
  }
}
