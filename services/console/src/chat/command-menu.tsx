import { listCommands } from '@tenon/contracts';
import { type KeyboardEvent, type ReactNode, useId, useState } from 'react';
import { useApi } from '../api/hooks.ts';
import { useText } from './text.ts';
import classes from './composer.module.css';

interface CommandMenu {
  menu: ReactNode;
  /** For the text field. */
  aria: { 'aria-controls'?: string; 'aria-activedescendant'?: string };
  /** Says whether the key was the menu's. */
  handleKey: (event: KeyboardEvent) => boolean;
}

/** Completes a slash command and its fixed choices, from the server's own list. */
export function useCommandMenu(text: string, complete: (text: string) => void): CommandMenu {
  const t = useText();
  const id = useId();
  const [state, setState] = useState({ text, index: 0, closed: false });
  const { index, closed } = state.text === text ? state : { index: 0, closed: false };
  const typing = text.startsWith('/');
  const commands = useApi(listCommands, {}, { enabled: typing, staleTime: Infinity }).data?.data ?? [];
  const offers = commands
    .flatMap(({ name, usage, description, choices }) =>
      text.includes(' ')
        ? choices.map((choice) => ({ line: `/${name} ${choice}`, usage: '', description: '' }))
        : [{ line: `/${name}`, usage, description }],
    )
    .filter(({ line }) => typing && !closed && line.startsWith(text));
  const chosen = offers[index];
  const choose = ({ line, usage }: (typeof offers)[number]): void => complete(usage ? `${line} ` : line);

  function handleKey({ key, shiftKey }: KeyboardEvent): boolean {
    if (!chosen || shiftKey) return false;
    const step = { ArrowDown: 1, ArrowUp: offers.length - 1 }[key];
    if (step !== undefined) setState({ text, index: (index + step) % offers.length, closed });
    else if (key === 'Escape') setState({ text, index, closed: true });
    // Enter sends a command that is whole as it stands.
    else if ((key === 'Tab' || key === 'Enter') && chosen.line !== text) choose(chosen);
    else return false;
    return true;
  }

  const menu = chosen && (
    <div id={id} className={classes.commands} role="listbox" aria-label={t.commands} tabIndex={0}>
      {offers.map((offer, place) => (
        <div
          key={offer.line}
          id={`${id}-${place}`}
          ref={offer === chosen ? (option) => void option?.scrollIntoView({ block: 'nearest' }) : undefined}
          role="option"
          aria-selected={offer === chosen}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => choose(offer)}
        >
          <code>
            <strong>{offer.line}</strong> {offer.usage}
          </code>
          <span>{offer.description}</span>
        </div>
      ))}
    </div>
  );
  return {
    menu,
    handleKey,
    aria: chosen ? { 'aria-controls': id, 'aria-activedescendant': `${id}-${index}` } : {},
  };
}
