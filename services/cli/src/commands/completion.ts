import { Argument, type Command, type Option } from 'commander';
import { localName, readConfig } from '../client/contexts.ts';
import { loadCommand, program } from '../program.ts';

/** Each asks the program itself, so that a new command needs no new script. Where it has no word, files are offered. */
const scripts: Record<string, string> = {
  bash: `_tenon() { mapfile -t COMPREPLY < <(tenon completion --for -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null); }
complete -o default -F _tenon tenon`,
  zsh: `_tenon() {
  local -a found=(\${(f)"$(tenon completion --for -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _tenon tenon`,
  fish: `complete -c tenon -a '(tenon completion --for -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
};

export function define(command: Command): void {
  command
    .addArgument(new Argument('<shell...>', 'bash, zsh or fish'))
    .option('--for', 'print what the last of these words could become')
    .addHelpText('after', '\nIn ~/.bashrc:  source <(tenon completion bash)')
    .action(async (words: string[], options: { for?: boolean }) => {
      if (!options.for)
        return console.log(scripts[words.join()] ?? command.error('error: expected bash, zsh or fish'));
      const last = words.at(-1) ?? '';
      for (const word of await candidates(words.slice(0, -1), last))
        if (word.startsWith(last)) console.log(word);
    });
}

async function candidates(typed: string[], last: string): Promise<readonly string[]> {
  let command = program;
  let awaited: Option | undefined;
  let position = 0;
  const options = (): Option[] => [...new Set([...command.options, ...program.options])];
  for (const word of typed) {
    const next = command.commands.find((known) => known.name() === word);
    if (awaited) awaited = undefined;
    else if (word.startsWith('-'))
      awaited = options().find(({ long, short, required }) => required && [long, short].includes(word));
    else if (!next) position++;
    else {
      if (command === program && word !== 'completion') await loadCommand(next);
      command = next;
    }
  }

  const contexts = (): string[] => [localName, ...Object.keys(readConfig().contexts)];
  if (awaited) return awaited.long === '--context' ? contexts() : (awaited.argChoices ?? []);
  if (last.startsWith('-')) return ['--help', ...options().flatMap(({ long }) => long ?? [])];
  if (command.commands.length > 0) return command.commands.map((known) => known.name());
  if (command.name() === 'completion') return Object.keys(scripts);
  if (command.parent?.name() === 'context') return contexts();
  return command.registeredArguments[position]?.argChoices ?? [];
}
