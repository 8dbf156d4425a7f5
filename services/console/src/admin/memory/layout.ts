import type { Fact } from '@tenon/contracts';
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from 'd3-force';

export interface Entity {
  key: string;
  name: string;
  type: string;
  x: number;
  y: number;
}

export interface Relation {
  source: Entity;
  target: Entity;
  /** All that holds between the two, which one line shows. */
  names: string[];
}

/** Settles at once and the same way each time, so the picture does not move. */
export function layOut(facts: Fact[]): { entities: Entity[]; relations: Relation[] } {
  const known = new Map<string, Entity>();
  const entityOf = (named: Fact['subject']): Entity => {
    const key = named.name.normalize('NFKC').toLowerCase().replaceAll(/\s+/g, ' ');
    // The simulation places a node whose position is not a number.
    if (!known.has(key)) known.set(key, { ...named, key, x: Number.NaN, y: Number.NaN });
    return known.get(key) as Entity;
  };
  const pairs = Map.groupBy(
    facts,
    ({ subject, object }) => `${entityOf(subject).key}\n${entityOf(object).key}`,
  );
  const relations = [...pairs.values()].map((same) => {
    const { subject, object } = same[0] as Fact;
    return {
      source: entityOf(subject),
      target: entityOf(object),
      names: same.map(({ relation }) => relation),
    };
  });
  const entities = [...known.values()];
  forceSimulation(entities)
    .force('link', forceLink(relations).distance(150))
    .force('apart', forceManyBody().strength(-500))
    .force('labels', forceCollide(45))
    .force('x', forceX().strength(0.04))
    .force('y', forceY().strength(0.12))
    .stop()
    .tick(300);
  return { entities, relations };
}
