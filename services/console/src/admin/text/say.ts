import { type Phrase, translate, useLanguage } from '../../language/translations.ts';
import { actionLabels } from './actions.ts';
import { fieldLabels } from './fields.ts';
import { valueLabels } from './values.ts';

const labels = { ...fieldLabels, ...actionLabels };

/** A word that the pages share, or a phrase in each language. */
export type Label = keyof typeof labels | Phrase;

/** A path in an object, whose last name is its label. So a field without a translation does not compile. */
export type LabelledPath = keyof typeof fieldLabels | `${string}.${keyof typeof fieldLabels}`;

/** A path with a label of its own, or one that ends in a known name. */
export type Labelled = { path: LabelledPath; label?: Label } | { path: string; label: Label };

export function labelOf({ path, label }: Labelled): Label {
  return label ?? (path.split('.').at(-1) as Label);
}

export function useSay(): (label: Label) => string {
  const language = useLanguage();
  return (label) => translate(typeof label === 'string' ? labels[label] : label, language);
}

/** Names a status or a choice of the API. One that is a proper name, or new, stays as it is. */
export function useSayValue(): (value: string) => string {
  const language = useLanguage();
  return (value) =>
    Object.hasOwn(valueLabels, value)
      ? translate(valueLabels[value as keyof typeof valueLabels], language)
      : value;
}
