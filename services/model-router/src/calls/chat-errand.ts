import { cleanJson, estimatePrompt, estimateTokens, type Prompt, type RawMessage } from '@tenon/contracts';
import { withoutImages } from '../protocols/images.ts';
import type { Assembled, ChatRequest } from '../protocols/protocol.ts';
import { protocols } from '../protocols/protocols.ts';
import { type Target, windowOf } from '../providers/catalogue.ts';
import { checkOfferedUse } from '../providers/provider-rules.ts';
import { ceilingOf, unpricedPart } from '../usage/ceiling.ts';
import type { Ceiling } from '../usage/pricing.ts';
import type { Errand, Reading } from './call.ts';
import type { Outlet } from './outlets.ts';

const defaultOutputCap = 8192;

/** A prompt, fitted to one model and put in its protocol. It always asks for a stream. */
export class ChatErrand implements Errand<Assembled> {
  readonly streams = true;
  readonly url: URL;
  readonly headers: Record<string, string>;
  readonly json: string;
  readonly unpriced?: string;
  readonly notices: string[] = [];
  private readonly prompt: Prompt<RawMessage>;
  private readonly request: ChatRequest;
  private estimate?: number;

  /** `asked` is the model that the caller chose, which differs from a fallback. */
  constructor(
    readonly target: Target,
    given: Prompt<RawMessage>,
    asked: string,
    private readonly outlet: Outlet,
  ) {
    const { spec, provider, ref } = target;
    const passthrough = given.passthrough?.protocol === provider.protocol ? given.passthrough : undefined;
    const { prompt, dropped } =
      spec.vision === false
        ? withoutImages({ ...given, passthrough })
        : { prompt: { ...given, passthrough }, dropped: 0 };
    if (dropped > 0)
      this.notices.push(
        `${ref} cannot see images, so ${dropped} ${dropped === 1 ? 'was' : 'were'} left out.`,
      );
    this.prompt = prompt;
    if (passthrough) checkOfferedUse(target, passthrough);

    this.request = protocols[provider.protocol].request(target, prompt, {
      outputCap: this.outputCap(),
      asked,
    });
    this.url = this.request.url;
    this.headers = this.request.headers;
    this.json = JSON.stringify(this.request.body);
    this.unpriced = unpricedPart(target, this.request);
  }

  ceiling(): Ceiling {
    return ceilingOf(this.target, this.request, this.json);
  }

  estimateInput(): number {
    return (this.estimate ??= estimatePrompt(this.prompt));
  }

  takeBack(): boolean {
    return this.outlet.takeBack();
  }

  read(progress: () => void): Reading<Assembled> {
    let output = '';
    const assembler = protocols[this.target.provider.protocol].assembler((chunk) => {
      progress();
      if ('text' in chunk) output += chunk.text;
      this.outlet.send(chunk, this.target.ref, assembler.tokens);
    });
    return {
      push: (data) => assembler.push(data),
      finish: () => cleanJson(assembler.finish()),
      consumed: () => {
        const { tokens, reported } = assembler;
        const searches = assembler.searches ?? Math.min(this.request.searches, 1);
        const counted = tokens.input_tokens + tokens.cache_read_tokens + tokens.cache_write_tokens > 0;
        if (reported && counted) return { tokens, searches, estimated: false };
        const ceiling = this.ceiling();
        const input_tokens = counted ? tokens.input_tokens : Math.min(this.estimateInput(), ceiling.input);
        const output_tokens = Math.max(
          tokens.output_tokens,
          Math.min(estimateTokens(output), ceiling.output),
        );
        return { tokens: { ...tokens, input_tokens, output_tokens }, searches, estimated: true };
      },
    };
  }

  /** Servers refuse a cap that does not fit beside the prompt, so it gives way, down to a useful least. */
  private outputCap(): number {
    const { spec } = this.target;
    const wanted = this.prompt.max_output_tokens ?? spec.max_output_tokens ?? defaultOutputCap;
    const cap = Math.min(wanted, spec.max_output_tokens ?? 1_000_000);
    const window = windowOf(spec);
    if (!window) return cap;
    return Math.min(
      cap,
      Math.ceil(Math.max(window - this.estimateInput() * 1.25, Math.min(window / 8, 4096))),
    );
  }
}
