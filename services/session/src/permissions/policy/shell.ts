import { posix } from 'node:path';
import { type Command, forEachChild, parse, type Redirect, type SyntaxNode } from 'unbash';
import { type Action, workspacePath } from './action.ts';
import { type Argument, filesReadBy, hazardsOf, riskOfCommand } from './programs.ts';
import {
  certainStart,
  joinWords,
  leadingOptions,
  mostLeadingWords,
  quoteIfSpaced,
  scriptsRunBy,
  startsOf,
  toArgument,
  unseen,
} from './words.ts';

/** Past these bounds a command line counts as unreadable, so that judging one stays cheap. */
const most = {
  characters: 200_000,
  rescanned: 3e6,
  spelled: 500_000,
  actions: 500,
  depth: 100,
};

const harmlessTargets = /^\/dev\/(?:null|stdout|stderr)$/;

/** Every command that a command line could run, and every file that it redirects to or from. */
export function actionsOfCommandLine(source: string): Action[] {
  const reader = new ShellReader();
  reader.read(source, 0);
  return reader.actions();
}

class ShellReader {
  private readonly commands: Action[] = [];
  private readonly files: { path: Argument; writes: boolean }[] = [];
  private changesFolder = false;
  private unreadable = false;
  private parsed = 0;
  private spelled = 0;

  read(source: string, depth: number): void {
    this.parsed += source.length;
    // The parser may scan the rest of the text again for each substitution and here-document.
    const rescanned = source.length * (source.match(/\$[({]|<<|[<>]\(/g)?.length ?? 0);
    if (this.parsed > most.characters || rescanned > most.rescanned) this.unreadable = true;
    else this.visit(parse(source), depth);
  }

  actions(): Action[] {
    const files = this.files.map(({ path, writes }): Action => {
      const known = path.literal && (!this.changesFolder || path.text.startsWith('/'));
      const spelling = [workspacePath(path.text)];
      return {
        tool: writes ? 'write_file' : 'read_file',
        allowedAs: known ? spelling : [],
        restrictedAs: spelling,
        beginsWith: known ? undefined : [''],
        reads: !writes,
        risk: writes ? 'medium' : 'low',
      };
    });
    const all = [...this.commands, ...files];
    if (!this.unreadable && all.length <= most.actions) return all;
    return [
      ...all.slice(0, most.actions),
      { tool: 'exec', allowedAs: [], restrictedAs: [], beginsWith: [''], reads: false, risk: 'high' },
    ];
  }

  private visit(node: SyntaxNode, depth: number): void {
    if (depth > most.depth || this.spelled > most.spelled || this.commands.length > most.actions) {
      this.unreadable = true;
      return;
    }
    if (node.type === 'Script' && node.errors?.length) this.unreadable = true;
    else if ('script' in node && !node.script) this.unreadable = true;
    else if (node.type === 'Command') this.command(node, depth);
    else if (node.type === 'Redirect') this.redirect(node);
    else if (hasHiddenEffects(node)) this.add({ reads: false, risk: 'medium' });
    forEachChild(node, (child) => this.visit(child, depth + 1));
  }

  private command({ name, prefix, args }: Command, depth: number): void {
    const assignments = prefix.flatMap((item) => (item.type === 'Assignment' ? [item] : []));
    const written = [...assignments, ...(name ? [name] : []), ...args].map(({ text }) => text).join(' ');
    if (!name) {
      const reads = assignments.every((item) => isScriptVariable(item.name) && !item.index);
      this.add({ allowedAs: [written], restrictedAs: [written], reads, risk: reads ? 'low' : 'medium' });
      return;
    }

    const words = [name, ...args].map(toArgument);
    const [{ text: program }, ...rest] = words as [Argument, ...Argument[]];
    const hazards = hazardsOf(posix.basename(program), rest);
    // A variable such as PATH, or a folder before the name, can make it another program altogether.
    const reads = hazards?.length === 0 && assignments.length === 0 && !program.includes('/');
    const texts = words.map(({ text }) => text);
    const plain = [...assignments.map(({ text }) => text), ...texts.map(quoteIfSpaced)].join(' ');
    const spellings = startsOf(words).flatMap((inner) => this.inspect(inner, depth));
    const open = spellings.filter((spelling) => spelling.some(({ literal }) => !literal));
    this.add({
      allowedAs: [written, plain],
      restrictedAs: [written, plain, ...spellings.map(joinWords)],
      beginsWith: open.length > 0 ? open.map(certainStart) : undefined,
      hazards,
      reads,
      risk: reads ? 'low' : riskOfCommand(posix.basename(program), texts.slice(1)),
    });
  }

  /** Notes what one command does besides running, and returns the ways to spell it. */
  private inspect([first, ...rest]: Argument[], depth: number): Argument[][] {
    if (!first?.literal) return first ? [[first, ...rest]] : [];
    const program = posix.basename(first.text);
    const skips = Math.min(leadingOptions(rest), mostLeadingWords) + 1;
    this.spelled += skips * joinWords(rest).length;
    if (this.spelled > most.spelled) return [[unseen]];
    if (['cd', 'pushd', 'popd'].includes(program)) this.changesFolder = true;
    for (const path of filesReadBy(program, rest)) this.files.push({ path, writes: false });
    for (const script of scriptsRunBy(program, rest)) {
      if (script.literal) this.read(script.text, depth + 1);
      else this.unreadable = true;
    }
    // `kubectl -n prod delete x` is also `kubectl delete x`.
    return Array.from({ length: skips }, (_, skipped) => [
      { text: program, literal: true },
      ...rest.slice(skipped),
    ]);
  }

  private redirect({ operator, target, descriptor }: Redirect): void {
    if (descriptor?.type === 'FileDescriptorVariable') this.add({ reads: false, risk: 'medium' });
    if (!target) return;
    const path = toArgument(target);
    const duplicates = (operator === '>&' || operator === '<&') && /^(?:\d+-?|-)$/.test(path.text);
    if (path.literal && (duplicates || harmlessTargets.test(path.text))) return;
    this.files.push({ path, writes: operator !== '<' });
  }

  private add(action: Partial<Action> & Pick<Action, 'reads' | 'risk'>): void {
    this.commands.push({ tool: 'exec', allowedAs: [], restrictedAs: [], ...action });
  }
}

/** Bash evaluates a variable's value as code in arithmetic, indexes and indirection, and these set variables. */
function hasHiddenEffects(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'ArithmeticWord':
      return !/^\d+$/.test(node.value);
    case 'ParameterExpansion':
      return node.prefix === '!' || node.index !== undefined;
    case 'Default':
      return node.operator.endsWith('=');
    case 'TestBinary':
      return node.operator.startsWith('-');
    case 'TestUnary':
      return node.operator === '-v' || node.operator === '-R';
    case 'For':
    case 'Select':
      return !isScriptVariable(node.name.value);
    case 'ArrayValue':
    case 'Slice':
    case 'Transform':
    case 'Unknown':
    case 'Function':
    case 'Coproc':
      return true;
    default:
      return false;
  }
}

/** Variables that change what programs do are in capitals, or end in `_proxy`. */
function isScriptVariable(name: string): boolean {
  return /^[a-z][a-z\d_]*$/.test(name) && !name.endsWith('_proxy');
}
