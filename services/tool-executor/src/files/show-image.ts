import type { ToolResult } from '@tenon/contracts';
import { fitImage } from '@tenon/images';

export async function showImage(path: string, bytes: Buffer): Promise<ToolResult> {
  const { image, description } = await fitImage(bytes);
  return { status: 'ok', output: `${path} is an image of ${description}.`, images: [image] };
}
