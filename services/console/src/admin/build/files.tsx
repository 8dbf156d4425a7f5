import { deleteFile, downloadFile, listFiles, uploadFile } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { Page } from '../../shell/page-frame.tsx';
import { useWhose, WhosePicker } from '../documents/scope.tsx';
import { Action } from '../form/action.tsx';
import { Download } from '../form/download.tsx';
import { Listing } from '../show/listing.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';

export default function Files(): ReactNode {
  const say = useSay();
  const { user } = useWhose();
  return (
    <Page
      title={say(titles.files)}
      description={say([
        'Uploads, and what agents have handed back.',
        '上传的文件以及智能体返回的文件。',
        'アップロードしたファイルと、エージェントが返したファイルです。',
        '업로드한 파일과 에이전트가 돌려준 파일입니다.',
      ])}
      actions={
        <Action
          route={uploadFile}
          variant="filled"
          label="upload"
          file="*/*"
          input={(file) => ({ user, query: { name: file?.name } })}
        />
      }
    >
      <WhosePicker scopes={false} />
      <Listing
        route={listFiles}
        input={{ user }}
        columns={['name', 'media_type', 'size', 'created_at']}
        actions={({ id, name }) => (
          <>
            <Download
              route={downloadFile}
              input={{ user, params: { id } }}
              size="xs"
              label="download"
              fileName={name}
            />
            <Action
              route={deleteFile}
              input={{ user, params: { id } }}
              size="xs"
              label="delete"
              subject={name}
              warning="cannotUndo"
            />
          </>
        )}
      />
    </Page>
  );
}
