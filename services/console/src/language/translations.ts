import { useSyncExternalStore } from 'react';

export const languages = { en: 'English', zh: '简体中文', ja: '日本語', ko: '한국어' } as const;
export type Language = keyof typeof languages;

/** One text in every language, so that a missing translation does not compile. */
export type Phrase = readonly [en: string, zh: string, ja: string, ko: string];

type Phrases = Record<string, Phrase | ((...values: never[]) => Phrase)>;

type Translated<All extends Phrases> = {
  [Key in keyof All]: All[Key] extends (...values: infer Values) => Phrase
    ? (...values: Values) => string
    : string;
};

const codes = Object.keys(languages) as Language[];
const storageKey = 'tenon.language';
const listeners = new Set<() => void>();

let current: Language =
  [localStorage.getItem(storageKey), ...navigator.languages]
    .map((tag) => codes.find((code) => code === tag?.split('-')[0]))
    .find(Boolean) ?? 'en';
document.documentElement.lang = current;

export function setLanguage(language: Language): void {
  current = language;
  document.documentElement.lang = language;
  localStorage.setItem(storageKey, language);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useLanguage(): Language {
  return useSyncExternalStore(subscribe, () => current);
}

export function translate(phrase: Phrase, language: Language): string {
  return phrase[codes.indexOf(language)] as string;
}

/** Makes the hook that gives these phrases in the reader's language. */
export function translations<All extends Phrases>(phrases: All): () => Translated<All> {
  const inLanguage = (language: Language): Translated<All> =>
    Object.fromEntries(
      Object.entries(phrases).map(([key, phrase]) => [
        key,
        typeof phrase === 'function'
          ? (...values: never[]) => translate(phrase(...values), language)
          : translate(phrase, language),
      ]),
    ) as Translated<All>;
  const made: Partial<Record<Language, Translated<All>>> = {};
  return () => {
    const language = useLanguage();
    return (made[language] ??= inLanguage(language));
  };
}
