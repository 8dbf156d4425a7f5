import { MIMEType } from 'node:util';
import { cleanJson } from '@tenon/contracts';
import sniffEncoding from 'html-encoding-sniffer';
import type { Extracted, Source } from './extract-text.ts';

/** Node has no DOM types. */
type Attributed = { getAttribute(name: string): string | null };

export default async function extract({ media_type, bytes, url }: Source): Promise<Extracted> {
  const { essence, params } = new MIMEType(media_type);
  if (essence === 'application/pdf') return cleanJson(await fromPdf(bytes));
  if (!/^text\/|[/+](json|xml|yaml|javascript)$/.test(essence))
    throw new Error('only HTML, PDF and text are understood');

  const encoding = sniffEncoding(bytes, {
    transportLayerEncodingLabel: params.get('charset') ?? undefined,
    defaultEncoding: 'UTF-8',
  });
  const text = new TextDecoder(encoding).decode(bytes);
  return cleanJson(essence.includes('html') ? await fromHtml(text, url) : { text });
}

async function fromPdf(bytes: Uint8Array): Promise<Extracted> {
  const { extractText, getDocumentProxy } = await import('unpdf');
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error: Error) => {
    // PDF.js's own exceptions lose their message on the way out of a thread.
    throw new Error(error.message);
  });
  const { text: pages } = await extractText(pdf).finally(() => pdf.loadingTask.destroy());
  return { text: pages.join('\n\n').trim() };
}

async function fromHtml(html: string, url?: string): Promise<Extracted> {
  const [{ parseHTML }, { Readability }, { default: Turndown }] = await Promise.all([
    import('linkedom'),
    import('@mozilla/readability'),
    import('turndown'),
  ]);
  // linkedom does not supply the elements that a fragment leaves out.
  const { document } = parseHTML(/<body[\s>]/i.test(html) ? html : `<html><body>${html}</body></html>`);
  for (const link of document.querySelectorAll('a[href]')) {
    const href = link.getAttribute('href') ?? '';
    link.setAttribute('href', URL.parse(href, url)?.href ?? href);
  }
  const article = new Readability(document).parse();
  const markdown = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' })
    .remove(['script', 'style', 'title'])
    .addRule('images', {
      filter: 'img',
      replacement: (_, image) => (image as Attributed).getAttribute('alt') ?? '',
    });
  return { title: article?.title || undefined, text: markdown.turndown(article?.content ?? html) };
}
