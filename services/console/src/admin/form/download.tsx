import { Button, type ButtonProps } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import type { CallInput } from '@tenon/client';
import type { RouteSpec } from '@tenon/contracts';
import { Download as DownloadIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { clientFor } from '../../api/credentials.ts';
import { type Label, useSay } from '../text/say.ts';

interface Props<Route extends RouteSpec> extends ButtonProps {
  route: Route;
  input: CallInput<Route>;
  label: Label;
  fileName: string;
}

/** A link cannot carry the key, so the file is fetched and then saved. */
export function Download<Route extends RouteSpec>({
  route,
  input,
  label,
  fileName,
  ...button
}: Props<Route>): ReactNode {
  const download = useMutation({
    async mutationFn() {
      const bytes = await (await clientFor(route).send(route, input)).blob();
      // Without its own type, the file can never be opened as a page of this origin.
      const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
      Object.assign(document.createElement('a'), { href, download: fileName }).click();
      URL.revokeObjectURL(href);
    },
    onError: ({ message }) => notifications.show({ color: 'red', message }),
  });
  return (
    <Button
      variant="default"
      {...button}
      leftSection={<DownloadIcon size={14} />}
      loading={download.isPending}
      onClick={() => download.mutate()}
    >
      {useSay()(label)}
    </Button>
  );
}
