import { type Approval, endsRun, type EventData, type SessionEvent, truncate } from '@tenon/contracts';
import type { Content } from '../line.ts';
import { choicesOf, describeCall, describeStatus } from './approval-text.ts';
import { splitText } from './split-text.ts';

/** For the line that says how an approval stands, so that the parts above it never move. */
const statusRoom = 100;

export type Item = Exclude<Content, { type: 'file' }> | { type: 'file'; file_id: string; name: string };

/** A run's events as chat messages. The same stored events always give the same names. */
export class Reply {
  /** The messages that have changed since they were last taken, in the order that they are to appear. */
  readonly changed: Map<string, Item> = new Map();
  ended: boolean = false;
  private readonly questions = new Map<string, EventData<'approval.requested'>>();
  private answers = 0;
  private draft?: string;
  private saidAnything = false;

  constructor(
    private readonly limit: number,
    private readonly drafts: boolean,
  ) {}

  add(event: SessionEvent): void {
    const { type, data } = event;
    if (type === 'message.delta' && this.drafts) this.extendDraft(data.text);
    if (type === 'message.reset' && this.draft !== undefined) this.draft = '';
    if (type === 'message.assistant' && !data.aside) this.finishAnswer(data.text);
    if (type === 'file.sent')
      this.changed.set(`file.${event.seq}`, { type: 'file', file_id: data.file_id, name: data.name });
    if (type === 'approval.requested') this.questions.set(data.approval_id, data);
    if (type === 'approval.requested') this.ask(data.approval_id, 'pending');
    if (type === 'approval.resolved') this.ask(data.approval_id, data.status);
    if (!endsRun(event)) return;

    if (this.draft !== undefined) this.finishAnswer(this.draft);
    if (type === 'run.failed') this.say('end', `I could not finish. ${data.error.message}`);
    if (type === 'run.cancelled') this.say('end', 'Stopped.');
    if (type === 'run.completed' && !this.saidAnything) this.say('end', data.output.trim() || 'Done.');
    this.ended = true;
  }

  /** Only an answer's first message is drafted: text that is taken back could not take others with it. */
  private extendDraft(text: string): void {
    const before = this.draft ?? '';
    this.draft = truncate(before + text, this.limit);
    if (this.draft === before || this.draft.trim() === '') return;
    this.changed.set(`answer.${this.answers}.0`, {
      type: 'text',
      text: this.draft.toWellFormed(),
      draft: true,
    });
  }

  private finishAnswer(text: string): void {
    this.say(`answer.${this.answers++}`, text.trim() === '' && this.draft?.trim() ? '…' : text);
    this.draft = undefined;
  }

  private ask(id: string, status: Approval['status']): void {
    const question = this.questions.get(id);
    if (!question) return;
    const parts = splitText(describeCall(question), this.limit - statusRoom);
    const text = `${parts.pop()}\n\n${describeStatus(question, status)}`;
    for (const [index, part] of parts.entries())
      this.changed.set(`${id}.${index}`, { type: 'text', text: part });
    this.changed.set(id, {
      type: 'approval',
      text,
      id,
      status,
      choices: status === 'pending' ? choicesOf(question) : [],
    });
  }

  private say(name: string, text: string): void {
    for (const [index, part] of splitText(text.toWellFormed(), this.limit).entries()) {
      this.changed.set(`${name}.${index}`, { type: 'text', text: part });
      this.saidAnything = true;
    }
  }
}
