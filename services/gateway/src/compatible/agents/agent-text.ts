import type { SessionEvent } from '@tenon/contracts';

export const restartNotice = '\n\n[The answer was interrupted, and starts again.]\n\n';

/**
 * A run's messages as one text that only grows, a paragraph for each. These protocols cannot take text back,
 * so a repeated model call carries on if it says the same again, and follows a notice if it does not.
 */
export class AgentText {
  private messageId?: string;
  /** Of the current message: what the client has, and what its latest attempt has said. */
  private sent = '';
  private said = '';
  private repeating = false;
  private wroteAny = false;

  /** What to append for this event. */
  next({ type, data }: SessionEvent): string {
    if (type !== 'message.delta' && type !== 'message.reset' && type !== 'message.assistant') return '';
    if (data.message_id !== this.messageId) {
      this.messageId = data.message_id;
      this.sent = this.said = '';
      this.repeating = false;
    }
    if (type === 'message.reset') {
      this.said = '';
      this.repeating = true;
      return '';
    }
    if (type === 'message.assistant') {
      this.said = data.text;
      return this.catchUp();
    }
    this.said += data.text;
    if (!this.repeating) return this.append(data.text);
    return this.sent.startsWith(this.said) ? '' : this.catchUp();
  }

  /** What to append for text that is no part of a message. */
  paragraph(text: string): string {
    this.sent = '';
    return this.append(text);
  }

  private catchUp(): string {
    this.repeating = false;
    // The stored text has had its lone surrogates replaced, and a delta may end in one.
    const continues = this.said.startsWith(this.sent) || this.said.startsWith(this.sent.toWellFormed());
    if (continues) return this.append(this.said.slice(this.sent.length));
    this.sent = this.said;
    return restartNotice + this.said;
  }

  private append(text: string): string {
    const opensParagraph = this.wroteAny && this.sent === '' && text !== '';
    this.sent += text;
    this.wroteAny ||= text !== '';
    return opensParagraph ? `\n\n${text}` : text;
  }
}
