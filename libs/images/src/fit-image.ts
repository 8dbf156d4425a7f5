import { type ImagePart, messageOf, TenonError } from '@tenon/contracts';

/** Providers scale larger images down anyway, and every later request of the session carries the image again. */
const longestSide = 1568;
const mostBytes = 1024 * 1024;
const mostPixels = 100_000_000;

const signatures: [ImagePart['media_type'], RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
];

/** By content, not by name. Only these formats ever reach the decoder. */
export function imageTypeOf(bytes: Buffer): ImagePart['media_type'] | undefined {
  const start = bytes.toString('hex', 0, 12);
  return signatures.find(([, signature]) => signature.test(start))?.[0];
}

export interface FittedImage {
  image: ImagePart;
  /** Its size, and the size that it is shown at if that differs. */
  description: string;
}

/** An image as a model can take it. All of it is decoded, since a broken one would fail every later request. */
export async function fitImage(bytes: Buffer): Promise<FittedImage> {
  const media_type = imageTypeOf(bytes);
  if (!media_type) throw new TenonError('invalid_request', 'This is not a PNG, JPEG, GIF or WebP image.');
  const { default: sharp } = await import('sharp');
  sharp.cache(false);
  try {
    const source = sharp(bytes, { limitInputPixels: mostPixels, failOn: 'error', autoOrient: true });
    const { autoOrient: size, orientation = 1, pages = 1 } = await source.metadata();
    const scaled = source.resize(longestSide, longestSide, { fit: 'inside', withoutEnlargement: true });
    const { data, info } = await scaled
      .flatten({ background: 'white' })
      .jpeg({ quality: 85 })
      .timeout({ seconds: 30 })
      .toBuffer({ resolveWithObject: true });

    const sameSize = info.width === size.width && info.height === size.height;
    const asItIs = sameSize && bytes.length <= mostBytes && orientation === 1 && pages === 1;
    return {
      image: asItIs
        ? { type: 'image', media_type, data: bytes.toString('base64') }
        : { type: 'image', media_type: 'image/jpeg', data: data.toString('base64') },
      description: `${size.width}×${size.height} pixels${sameSize ? '' : `, shown at ${info.width}×${info.height}`}`,
    };
  } catch (error) {
    throw new TenonError('invalid_request', `The image cannot be read: ${messageOf(error)}`);
  }
}
