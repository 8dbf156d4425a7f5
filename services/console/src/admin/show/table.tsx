import { Anchor, Group, Paper, Table as Grid, Text, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, type To } from 'react-router';
import { useSay } from '../text/say.ts';
import { type Column, toComputed } from './column.tsx';
import classes from './show.module.css';

export interface TableProps<Row> {
  rows: Row[];
  columns: readonly Column<Row>[];
  /** Where the first column leads. */
  link?: (row: Row) => To;
  /** Buttons at the end of each row. */
  actions?: (row: Row) => ReactNode;
}

export function Table<Row>({ rows, columns, link, actions }: TableProps<Row>): ReactNode {
  const say = useSay();
  const shown = columns.map(toComputed);
  return (
    // Focusable, so that a keyboard can scroll it on a narrow screen.
    <Paper withBorder className={classes.table} tabIndex={0}>
      <Grid highlightOnHover verticalSpacing="xs" horizontalSpacing="md" tabularNums>
        <Grid.Thead>
          <Grid.Tr>
            {shown.map(({ label }, index) => (
              <Grid.Th key={index}>{say(label)}</Grid.Th>
            ))}
            {actions && (
              <Grid.Th>
                <VisuallyHidden>{say('actions')}</VisuallyHidden>
              </Grid.Th>
            )}
          </Grid.Tr>
        </Grid.Thead>
        <Grid.Tbody>
          {rows.map((row, position) => (
            <Grid.Tr key={keyOf(row) ?? position}>
              {shown.map(({ show }, index) => (
                <Grid.Td key={index}>
                  <div className={classes.cell}>
                    {link && index === 0 ? (
                      <Anchor component={Link} to={link(row)} inherit fw={600}>
                        {show(row)}
                      </Anchor>
                    ) : (
                      show(row)
                    )}
                  </div>
                </Grid.Td>
              ))}
              {actions && (
                <Grid.Td>
                  <Group gap="xs" justify="end" wrap="nowrap">
                    {actions(row)}
                  </Group>
                </Grid.Td>
              )}
            </Grid.Tr>
          ))}
        </Grid.Tbody>
      </Grid>
    </Paper>
  );
}

/** A dialog that is open in a row must stay with that row when the list changes. */
function keyOf(row: unknown): string | undefined {
  const { id, name } = row as { id?: string; name?: string };
  return id ?? name;
}

/** The columns of one row, as a card. */
export function Facts<Row>({ row, columns }: { row: Row; columns: readonly Column<Row>[] }): ReactNode {
  const say = useSay();
  return (
    <Paper withBorder p="md" component="dl" className={classes.facts}>
      {columns.map(toComputed).map(({ label, show }, index) => (
        <div key={index}>
          <Text component="dt" size="xs" c="dimmed">
            {say(label)}
          </Text>
          <Text component="dd" size="sm" fw={500} mt={2}>
            {show(row)}
          </Text>
        </div>
      ))}
    </Paper>
  );
}
