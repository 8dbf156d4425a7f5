import { Alert } from '@mantine/core';
import type { ReactNode } from 'react';
import { limitFields } from '../form/common-fields.ts';
import type { Field } from '../form/field.ts';
import { Copyable } from '../show/copyable.tsx';
import { useSay } from '../text/say.ts';

export const keyFields: Field[] = [
  'name',
  'role',
  'user',
  'expires_at',
  { group: 'limits', fields: limitFields() },
];

export function ShownOnce({ secret }: { secret: string }): ReactNode {
  return (
    <>
      <Alert color="orange">{useSay()('shownOnce')}</Alert>
      <Copyable text={secret} />
    </>
  );
}
