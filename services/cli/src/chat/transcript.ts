import { endsRun, type EventData, type SessionEvent } from '@tenon/contracts';
import type { Words } from './words.ts';

export type Request = EventData<'approval.requested'>;
export type Call = EventData<'tool.started'> & { output: string };

/** What is printed once and then scrolls away. */
export type Entry =
  | { type: 'user' | 'assistant' | 'reasoning' | 'notice' | 'error'; text: string }
  | { type: 'call'; call: Call; status: string }
  | { type: 'approval'; request: Request };

export interface Transcript {
  entries: Entry[];
  /** Of the answer that is being written. */
  text: string;
  reasoning: string;
  calls: Call[];
  requests: Request[];
  /** The run that is active. */
  run: string | null;
}

export const idle: Omit<Transcript, 'entries'> = {
  text: '',
  reasoning: '',
  calls: [],
  requests: [],
  run: null,
};

/** Only the end of a command's output is shown while it runs. */
const liveOutputLength = 2000;

export function withEntries(transcript: Transcript, ...entries: Entry[]): Transcript {
  return { ...transcript, entries: [...transcript.entries, ...entries] };
}

export function withEvent(now: Transcript, event: SessionEvent, words: Words): Transcript {
  const notice = (text: string): Entry => ({ type: 'notice', text });
  if (endsRun(event)) now = event.run_id === now.run ? { ...now, ...idle } : now;
  switch (event.type) {
    case 'run.started':
      return { ...now, run: event.run_id };
    case 'message.user': {
      const names = event.data.files?.map(({ name }) => `[${name}]`) ?? [];
      return withEntries(now, { type: 'user', text: [event.data.text, ...names].join(' ') });
    }
    // After a reconnect, the text so far comes again from offset 0.
    case 'message.delta':
      return { ...now, text: now.text.slice(0, event.data.offset) + event.data.text };
    case 'reasoning.delta':
      return { ...now, reasoning: now.reasoning.slice(0, event.data.offset) + event.data.text };
    case 'message.reset':
      return { ...now, text: '', reasoning: '' };
    case 'message.assistant': {
      const { text, notices = [], aside } = event.data;
      const written: Entry[] = [
        { type: 'reasoning', text: now.reasoning },
        { type: 'assistant', text: aside ? '' : text },
        ...notices.map(notice),
      ];
      return withEntries(
        { ...now, text: '', reasoning: '' },
        ...written.filter((entry) => 'text' in entry && entry.text),
      );
    }
    case 'tool.started': {
      const others = now.calls.filter(({ call_id }) => call_id !== event.data.call_id);
      return { ...now, calls: [...others, { ...event.data, output: '' }] };
    }
    case 'tool.output': {
      const { call_id, text } = event.data;
      const extend = (call: Call): Call =>
        call.call_id === call_id ? { ...call, output: (call.output + text).slice(-liveOutputLength) } : call;
      return { ...now, calls: now.calls.map(extend) };
    }
    case 'tool.completed': {
      const { call_id, name, output, status } = event.data;
      const input = now.calls.find((call) => call.call_id === call_id)?.input ?? {};
      const calls = now.calls.filter((call) => call.call_id !== call_id);
      return withEntries({ ...now, calls }, { type: 'call', call: { call_id, name, input, output }, status });
    }
    case 'approval.requested':
      return withEntries(
        { ...now, run: event.run_id, requests: [...now.requests, event.data] },
        { type: 'approval', request: event.data },
      );
    case 'approval.resolved': {
      const { approval_id, status } = event.data;
      const requests = now.requests.filter((request) => request.approval_id !== approval_id);
      return withEntries(
        { ...now, requests },
        notice(status === 'allowed' || status === 'denied' ? words[status] : words.lapsed),
      );
    }
    case 'file.sent': {
      const { name, file_id } = event.data;
      return withEntries(now, notice(`${words.fileSent} ${name}\ntenon api /v1/files/${file_id} -o FILE`));
    }
    case 'board.updated':
      return withEntries(now, notice(event.data.text));
    case 'context.compacted':
      return withEntries(now, notice(words.compacted));
    case 'session.rewound':
      return withEntries(now, notice(words.rewound));
    case 'run.cancelled':
      return withEntries(now, notice(words.stopped));
    case 'run.failed':
      return withEntries(now, { type: 'error', text: event.data.error.message });
    default:
      return now;
  }
}
