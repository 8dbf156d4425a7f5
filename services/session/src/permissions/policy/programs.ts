import type { Risk } from '@tenon/contracts';

/** A word of a command. Without `literal`, the shell decides at run time what it becomes. */
export interface Argument {
  text: string;
  literal: boolean;
}

const names = (list: string): Set<string> => new Set(list.split(' '));

/** These write nothing and start nothing, whatever their arguments. */
const printers = names('echo pwd true false : cd sleep seq basename dirname whoami id uname which tr');
const fileReaders = names(
  'ls cat head tail wc grep egrep fgrep cut nl tac stat du df cmp diff comm paste realpath readlink od ' +
    'md5sum sha1sum sha256sum jq',
);

const findTests = names(
  '-name -iname -path -ipath -regex -iregex -type -maxdepth -mindepth -size -empty -newer -mtime -mmin -perm ' +
    '-user -not -a -and -o -or -prune -print -print0 -printf -ls -depth -quit -readable -executable -L -P',
);
const sedAddress = String.raw`(?:\d+|\$|/[^/\\[\n]*/)`;
const sedScript = new RegExp(
  String.raw`^(?:${sedAddress}(?:,${sedAddress})?)?(?:[pdq=]|s(?:/(?:[^/\\[\n]|\\.)*){2}/[gipI\d]*)$`,
);

const isOption = (word: string): boolean => word.startsWith('-') && word !== '-';
const optionsOutside = (known: RegExp) => (words: string[]) =>
  words.filter((word) => isOption(word) && !known.test(word));

/** These only read if their arguments are of a known kind. Each returns the arguments that are not. */
const conditionalReaders = new Map<string, (words: string[]) => string[]>([
  ['find', (words) => words.filter((word) => /^-\D/.test(word) && !findTests.has(word))],
  ['sort', optionsOutside(/^-(?:[bdfghnrsuV]+|[bdfghnrsuV]*k[\d.,a-z]*|t.)$/)],
  ['rg', optionsOutside(/^-(?:[cFHIiLlNnoSsuvwx]+|[ABCm]\d*|[egt]|-files|-hidden|-no-ignore|-glob|-type)$/)],
  // A second operand is uniq's output file.
  [
    'uniq',
    (words) => [...optionsOutside(/^-[cdiu]+$/)(words), ...words.filter((w) => !isOption(w)).slice(1)],
  ],
  ['date', (words) => words.filter((word) => !/^(?:\+|-[uR]$|-I)/.test(word))],
  [
    'printf',
    (words) => words.slice(0, 1).filter((format) => isOption(format) || /%[^a-zA-Z%]*n/.test(format)),
  ],
  [
    'sed',
    (words) => [
      ...optionsOutside(/^-[nEr]+$/)(words),
      ...words
        .filter((word) => !isOption(word))
        .filter((word, index) => index === 0 && !sedScript.test(word)),
    ],
  ],
]);

/** For a program that is known to read, the arguments with which it might do more. Otherwise undefined. */
export function hazardsOf(program: string, args: Argument[]): string[] | undefined {
  if (printers.has(program) || fileReaders.has(program)) return [];
  const unknown = conditionalReaders.get(program)?.(args.map(({ text }) => text));
  return unknown && [...unknown, ...args.filter(({ literal }) => !literal).map(({ text }) => text)];
}

export function filesReadBy(program: string, args: Argument[]): Argument[] {
  const takesFiles = fileReaders.has(program) || ['sed', 'sort', 'uniq', 'rg'].includes(program);
  return takesFiles ? args.filter(({ text }) => !isOption(text)) : [];
}

/** These run another command, which begins somewhere among their arguments. */
export const wrappers: ReadonlySet<string> = names(
  'env sudo doas command builtin exec nohup setsid nice ionice time timeout stdbuf xargs watch flock busybox find',
);

export const shells: ReadonlySet<string> = names('sh bash dash ash zsh ksh');

const destructive = names(
  'rm rmdir shred dd mkfs truncate sudo doas su chmod chown kill pkill killall reboot shutdown eval ssh',
);
const destructiveWords = names(
  'delete destroy drop drain uninstall purge prune rm remove reset clean push apply -delete --force',
);
const clients = names('kubectl helm git docker');
const lookingWords = names('get describe logs top version list status log diff show ps');

/** Only shown to the approver. No decision rests on it. */
export function riskOfCommand(program: string, words: string[]): Risk {
  if (destructive.has(program) || words.some((word) => destructiveWords.has(word))) return 'high';
  return clients.has(program) && lookingWords.has(words[0] ?? '') ? 'low' : 'medium';
}

export function riskOfTool(name: string): Risk {
  return name.split(/[^a-z]+/i).some((word) => destructiveWords.has(word.toLowerCase())) ? 'high' : 'medium';
}
