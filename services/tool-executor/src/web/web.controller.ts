import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import { fetchPage, type FetchRequest, type SearchRequest, searchWeb, truncate } from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { extractText } from '@tenon/extract';
import { download } from './download.ts';
import { readHits, searchRequest } from './search-back-ends.ts';

const partLength = 40_000;

@Controller()
export class WebController {
  constructor(private readonly egress: Egress) {}

  @Handle(fetchPage)
  async fetch({ url, offset, allow }: FetchRequest, { signal }: CallContext): Promise<string> {
    const { title, text } = await extractText(await download(this.egress, allow, { url }, signal), signal);
    const part = truncate(text.slice(offset), partLength);
    const end = offset + part.length;
    const more = end < text.length && `[There are ${text.length} characters. Go on with offset ${end}.]`;
    return [title && `# ${truncate(title, 300)}`, part || 'There is no text here.', more]
      .filter(Boolean)
      .join('\n\n');
  }

  @Handle(searchWeb)
  async search(search: SearchRequest, { signal }: CallContext): Promise<string> {
    const { bytes } = await download(this.egress, search.allow, searchRequest(search), signal);
    const hits = readHits(search.backEnd, bytes).slice(0, search.max_results);
    const entries = hits.map(({ title, url, snippet }) =>
      [truncate(title, 300), truncate(url, 2048), truncate(snippet, 1000)].join('\n'),
    );
    return entries.join('\n\n') || 'Nothing was found.';
  }
}
