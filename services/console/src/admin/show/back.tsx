import { Button } from '@mantine/core';
import { ArrowLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, type To } from 'react-router';
import { useSay } from '../text/say.ts';

export function Back({ to }: { to: To }): ReactNode {
  return (
    <Button component={Link} to={to} variant="subtle" leftSection={<ArrowLeft size={16} />}>
      {useSay()('back')}
    </Button>
  );
}
