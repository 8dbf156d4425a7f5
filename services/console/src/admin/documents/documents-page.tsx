import { Button, Stack } from '@mantine/core';
import type { CallInput } from '@tenon/client';
import { hasCode, type ResponseOf, type RouteSpec, TenonError } from '@tenon/contracts';
import { Plus } from 'lucide-react';
import { type ComponentType, type ReactNode, useState } from 'react';
import { Link, Route, Routes, useLocation, useNavigate, useParams, useSearchParams } from 'react-router';
import type { z } from 'zod';
import { clientFor } from '../../api/credentials.ts';
import { useApi } from '../../api/hooks.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Loaded } from '../../shell/states.tsx';
import { Action } from '../form/action.tsx';
import type { Field } from '../form/field.ts';
import { Fields } from '../form/fields.tsx';
import { issuesOf } from '../form/issues.ts';
import type { Json } from '../form/paths.ts';
import { shapeOf } from '../form/shape.ts';
import { Back } from '../show/back.tsx';
import type { Column } from '../show/column.tsx';
import { Listing, type ListRoute, type RowOf } from '../show/listing.tsx';
import { Panels } from '../show/panels.tsx';
import { type Label, type LabelledPath, useSay } from '../text/say.ts';
import { Editor } from './editor.tsx';
import { useWhose, type Whose, WhosePicker } from './scope.tsx';

/** What `documentApi()` gives, or the like made of separate routes. */
interface Api {
  schema: z.ZodType;
  list: ListRoute;
  get: RouteSpec & { params: z.ZodObject };
  put: RouteSpec;
  delete?: RouteSpec;
}

export interface Opened<Document> {
  document: Document;
  /** Names the document to a route: its path parameter, and its scope if it has one. */
  input: { params: { name: string; id: string; code: string }; query?: Whose['query']; user?: string };
}

export interface DocumentsSpec<Kind extends Api> {
  api: Kind;
  title: Label;
  about: Label;
  columns: Column<RowOf<Kind['list']>>[];
  fields: Field[];
  /** What a new one starts as. */
  template?: Json;
  /** Each user, each group and the team have their own. */
  scoped?: boolean;
  /** What deleting one loses, if that is more than the document. Its name must then be typed. */
  erases?: Label;
  /** More buttons above the list. */
  ListActions?: ComponentType;
  /** More buttons above one document, and what to show between them and its form. */
  Actions?: ComponentType<Opened<ResponseOf<Kind['get']>>>;
  Summary?: ComponentType<Opened<ResponseOf<Kind['get']>>>;
  tabs?: { label: Label; Panel: ComponentType<Opened<ResponseOf<Kind['get']>>> }[];
}

/** The list, the form for a new one, and the page of each document of one kind. */
export function documentsPage<Kind extends Api>(spec: DocumentsSpec<Kind>): ComponentType {
  const { api, fields, ListActions, Actions, Summary, tabs = [] } = spec;
  const shape = shapeOf(api.schema);
  const [parameter = 'name'] = Object.keys(api.get.params.shape);
  const idField = (parameter === 'file' ? 'name' : parameter) as LabelledPath;

  function useScope(): { query?: object; user?: string } {
    const whose = useWhose();
    return spec.scoped ? whose : {};
  }

  function useInput(id: string): CallInput<RouteSpec> & Opened<unknown>['input'] {
    return { ...useScope(), params: { [parameter]: id } } as never;
  }

  /** Sends If-Match. What has no revision, or is not there yet, is read again and compared instead. */
  async function put(input: CallInput<RouteSpec>, body: Json, base?: Json): Promise<unknown> {
    const client = clientFor(api.put);
    if (!base?.revision) {
      const now = await client.call<RouteSpec>(api.get, input).catch((error: unknown) => {
        if (!hasCode(error, 'not_found')) throw error;
      });
      if (JSON.stringify(now) !== JSON.stringify(base))
        throw new TenonError(
          'conflict',
          base ? 'This has been changed or deleted.' : `${parameter}: This exists already.`,
        );
    }
    return client.call(api.put, { ...input, body: body as never, headers: ifMatch(base) });
  }

  function List(): ReactNode {
    const say = useSay();
    const [search] = useSearchParams();
    const create = (
      <Button
        component={Link}
        to={`?${new URLSearchParams([...search, ['new', '']])}`}
        leftSection={<Plus size={16} />}
      >
        {say('new')}
      </Button>
    );
    return (
      <Page
        title={say(spec.title)}
        description={say(spec.about)}
        actions={
          <>
            {ListActions && <ListActions />}
            {create}
          </>
        }
      >
        {spec.scoped && <WhosePicker />}
        <Listing
          route={api.list as Kind['list']}
          input={useScope() as never}
          columns={[idField, ...spec.columns]}
          hint="createFirst"
          link={(row) => ({
            pathname: encodeURIComponent((row as Json)[idField] as string),
            search: `?${search}`,
          })}
        />
      </Page>
    );
  }

  function New(): ReactNode {
    const say = useSay();
    const navigate = useNavigate();
    const search = new URLSearchParams(
      [...useSearchParams()[0]].filter(([name]) => name !== 'new'),
    ).toString();
    const [params, setParams] = useState<Json>({});
    const id = (params[parameter] as string | undefined) ?? '';
    const input = useInput(id);
    const create = (body: Json): Promise<unknown> =>
      id
        ? put(input, body)
        : Promise.reject(new TenonError('invalid_request', `${parameter}: ${say('required')}`));
    return (
      <Page
        title={`${say(spec.title)} · ${say('new')}`}
        description={say(spec.about)}
        actions={<Back to={{ search }} />}
      >
        <Editor
          isNew
          shape={shape}
          fields={fields}
          document={spec.template ?? {}}
          save={create}
          onSaved={() => void navigate({ pathname: encodeURIComponent(id), search }, { replace: true })}
        >
          {(error) => (
            <Fields
              fields={[{ path: parameter, label: idField as Label }]}
              shape={shapeOf(api.get.params)}
              value={params}
              onChange={setParams}
              issues={issuesOf(error)}
            />
          )}
        </Editor>
      </Page>
    );
  }

  function One({ id }: { id: string }): ReactNode {
    const say = useSay();
    const navigate = useNavigate();
    const list = { pathname: '..', search: useLocation().search };
    const input = useInput(id);
    const query = useApi<RouteSpec>(api.get, input);
    const document = query.data as Json | undefined;
    const opened = { document, input } as unknown as Opened<ResponseOf<Kind['get']>>;
    const actions = (
      <>
        <Back to={list} />
        {document && Actions && <Actions {...opened} />}
        {document && api.delete && (
          <Action
            route={api.delete}
            input={{ ...input, headers: ifMatch(document) }}
            label="delete"
            subject={id}
            warning={spec.erases ?? 'cannotUndo'}
            grave={Boolean(spec.erases)}
            onDone={() => void navigate(list, { replace: true })}
          />
        )}
      </>
    );
    const editor = document && (
      <Editor
        shape={shape}
        fields={fields}
        document={document}
        save={(body, base) => put(input, body, base)}
      />
    );
    const panels = tabs.map(({ label, Panel }) => ({ label, content: <Panel {...opened} /> }));
    return (
      <Page title={id} description={say(spec.title)} actions={actions}>
        <Loaded query={query}>
          {() => (
            <Stack>
              {Summary && <Summary {...opened} />}
              <Panels panels={[{ label: 'configuration', content: editor }, ...panels]} />
            </Stack>
          )}
        </Loaded>
      </Page>
    );
  }

  function Named(): ReactNode {
    const { id = '' } = useParams();
    return <One key={id} id={id} />;
  }

  return function Documents(): ReactNode {
    return (
      <Routes>
        <Route index element={useSearchParams()[0].has('new') ? <New /> : <List />} />
        <Route path=":id" element={<Named />} />
      </Routes>
    );
  };
}

export function ifMatch(document?: { revision?: unknown }): Record<string, string> {
  return typeof document?.revision === 'number' ? { 'if-match': `"${document.revision}"` } : {};
}
