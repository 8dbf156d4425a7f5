import { Button, Group } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { downloadFile, type FileRef, type ImagePart, messageOf } from '@tenon/contracts';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { clientFor } from '../api/credentials.ts';
import { useFormat } from '../language/format.ts';
import { useText } from './text.ts';
import classes from './rows.module.css';

async function download({ file_id: id, name }: FileRef): Promise<void> {
  const response = await clientFor(downloadFile).send(downloadFile, { params: { id } });
  // A blob has the console's origin, so it must not keep a type that a browser would render.
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function StoredFiles({ files = [] }: { files?: FileRef[] }): ReactNode {
  const format = useFormat();
  if (files.length === 0) return null;
  return (
    <Group gap="xs" maw="100%">
      {files.map((file) => (
        <Button
          key={file.file_id}
          variant="default"
          size="xs"
          maw="100%"
          leftSection={<Download size={14} />}
          onClick={() =>
            void download(file).catch((error: unknown) =>
              notifications.show({ color: 'red', message: messageOf(error) }),
            )
          }
        >
          {file.name} · {format.bytes(file.size)}
        </Button>
      ))}
    </Group>
  );
}

export function Images({ images = [] }: { images?: ImagePart[] }): ReactNode {
  const t = useText();
  return images.map(({ media_type, data }, index) => (
    <img key={index} className={classes.image} alt={t.image} src={`data:${media_type};base64,${data}`} />
  ));
}
