import { CloseButton, Group, Loader, Text } from '@mantine/core';
import { limits, uploadFile } from '@tenon/contracts';
import { FileText } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { clientFor } from '../api/credentials.ts';
import { useText } from './text.ts';
import classes from './composer.module.css';

interface Attachment {
  file: File;
  /** Set once it is uploaded. */
  id?: string;
}

export interface Attachments {
  all: Attachment[];
  add: (files: Iterable<File>) => void;
  remove: (file: File) => void;
}

/** Each file is uploaded as soon as it is added, so that sending does not wait for it. */
export function useAttachments(
  group: string | null | undefined,
  onError: (error: unknown) => void,
): Attachments {
  const t = useText();
  const [all, setAll] = useState<Attachment[]>([]);
  const remove = (file: File): void => setAll((now) => now.filter((other) => other.file !== file));

  async function upload(file: File): Promise<void> {
    if (file.size > limits.uploadBytes) throw new Error(t.tooLarge(file.name));
    setAll((now) => [...now, { file }]);
    const query = { name: file.name, group: group ?? undefined };
    const headers = { 'content-type': 'application/octet-stream' };
    const { id } = await clientFor(uploadFile).call(uploadFile, { query, headers, upload: file });
    setAll((now) => now.map((other) => (other.file === file ? { file, id } : other)));
  }

  function add(files: Iterable<File>): void {
    for (const file of files) {
      upload(file).catch((error: unknown) => {
        remove(file);
        onError(error);
      });
    }
  }
  return { all, add, remove };
}

export function AttachmentChips({ all, remove }: Attachments): ReactNode {
  const t = useText();
  if (all.length === 0) return null;
  return (
    <Group gap={6} px="sm" pt="sm">
      {all.map(({ file, id }, index) => (
        <div key={index} className={classes.chip} aria-busy={!id}>
          {id ? <Thumbnail file={file} /> : <Loader size={16} />}
          <Text size="xs" truncate>
            {file.name}
          </Text>
          <CloseButton size="sm" aria-label={t.remove(file.name)} onClick={() => remove(file)} />
        </div>
      ))}
    </Group>
  );
}

function Thumbnail({ file }: { file: File }): ReactNode {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    if (!/^image\/(png|jpeg|gif|webp)$/.test(file.type)) return setUrl(undefined);
    const made = URL.createObjectURL(file);
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [file]);
  return url ? <img src={url} alt="" /> : <FileText size={16} />;
}
