import type { ReactNode } from 'react';
import type { Label, Labelled, LabelledPath } from '../text/say.ts';
import type { Json } from './paths.ts';

/** The contract decides the input. These only say what it cannot. */
export interface FieldOptions {
  /** `lines` and `code` are text of several lines. `yaml` edits a value of any shape. */
  as?: 'password' | 'lines' | 'code' | 'yaml' | 'text';
  /** A hook that gives what to suggest. */
  suggest?: () => string[];
  placeholder?: string;
  /** Takes the form's whole width. */
  wide?: boolean;
  /** The fields of each item of a list or a map. */
  each?: Field[];
  /** Hides the field, unless it has a value that is no object. */
  when?: (value: Json) => unknown;
}

export type FieldSpec = Labelled & FieldOptions;

export type Field =
  | LabelledPath
  | FieldSpec
  | { group: Label; fields: Field[]; when?: FieldOptions['when'] }
  | { Show: (props: { value: Json }) => ReactNode };
