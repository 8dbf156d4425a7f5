import { MIMEType } from 'node:util';
import { cleanJson } from '@tenon/contracts';
import sniffEncoding from 'html-encoding-sniffer';
import mime from 'mime';
import type { OfficeContentNode } from 'officeparser';
import type { Extracted, Source } from './extract-text.ts';

/** Node has no DOM types. */
type Attributed = { getAttribute(name: string): string | null };

const officeTypes = ['docx', 'xlsx', 'pptx'] as const;
const officeLimits = {
  maxUncompressedBytes: 100 * 2 ** 20,
  maxXmlElements: 1_000_000,
  maxTableCells: 500_000,
};

export default async function extract({ media_type, bytes, url }: Source): Promise<Extracted> {
  const { essence, params } = new MIMEType(media_type);
  if (essence === 'application/pdf') return cleanJson(await fromPdf(bytes));
  const office = officeTypes.find((type) => mime.getType(type) === essence);
  if (office) return cleanJson(await fromOffice(bytes, office));
  if (!/^text\/|[/+](json|xml|yaml|javascript)$/.test(essence))
    throw new Error('only text, HTML, PDF, docx, xlsx and pptx are understood');

  // Other text can only quote a <meta> tag, so no more than its byte order mark is looked at.
  const encoding = sniffEncoding(/html|xml/.test(essence) ? bytes : bytes.subarray(0, 3), {
    transportLayerEncodingLabel: params.get('charset') ?? undefined,
    defaultEncoding: 'UTF-8',
  });
  // Who sends a file can save it anew, but nobody can mend another's web page.
  const text = new TextDecoder(encoding, { fatal: url === undefined }).decode(bytes);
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

async function fromOffice(bytes: Uint8Array, fileType: (typeof officeTypes)[number]): Promise<Extracted> {
  const { generate, parseOffice } = await import('officeparser');
  // Without a listener, the library writes its warnings to the console.
  const quiet = { onWarning: (): void => {} };
  const document = await parseOffice(Buffer.from(bytes), {
    ...quiet,
    fileType,
    ignoreSlideMasters: true,
    decompressionLimits: officeLimits,
  });
  // Past some limits it only warns, and gives a part of the text as if that were all.
  const cut = document.warnings.find(({ code }) => code.endsWith('_LIMIT_EXCEEDED'));
  if (cut) throw new Error(cut.message);

  const { value } = await generate(
    { ...document, metadata: {}, content: document.content.flatMap(withSheetName) },
    'md',
    {
      ...quiet,
      generateIds: false,
      includeFormatting: false,
      includeImages: false,
    },
  );
  return { title: document.metadata.title || undefined, text: value.trim() };
}

function withSheetName(node: OfficeContentNode): OfficeContentNode[] {
  if (node.type !== 'sheet') return [node];
  const children: OfficeContentNode[] = [{ type: 'text', text: node.metadata?.sheetName }];
  return [{ type: 'heading', metadata: { level: 1 }, children }, node];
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
