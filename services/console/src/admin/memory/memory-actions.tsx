import { deleteMemory, getMemory, updateMemory } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { clientFor } from '../../api/credentials.ts';
import { useApi } from '../../api/hooks.ts';
import { useWords } from '../../language/words.ts';
import { Loaded } from '../../shell/states.tsx';
import { Editor } from '../documents/editor.tsx';
import { useWhose } from '../documents/scope.tsx';
import { Action } from '../form/action.tsx';
import { shapeOf } from '../form/shape.ts';
import { Details } from '../show/details.tsx';

const shape = shapeOf(updateMemory.body);

export function MemoryActions({ id }: { id: string }): ReactNode {
  const input = { user: useWhose().user, params: { id } };
  return (
    <>
      <Details label="edit" title={useWords().edit}>
        {(close) => <Whole input={input} onSaved={close} />}
      </Details>
      <Action route={deleteMemory} input={input} size="xs" label="delete" warning="cannotUndo" />
    </>
  );
}

/** A list holds only one passage of a long memory, so the whole is read before it is edited. */
function Whole({
  input,
  onSaved,
}: {
  input: { user?: string; params: { id: string } };
  onSaved: () => void;
}): ReactNode {
  return (
    <Loaded query={useApi(getMemory, input)}>
      {(memory) => (
        <Editor
          shape={shape}
          fields={[{ path: 'content', as: 'lines' }, 'at']}
          document={memory}
          onSaved={onSaved}
          save={(body) => clientFor(updateMemory).call(updateMemory, { ...input, body })}
        />
      )}
    </Loaded>
  );
}
