import { isObject, type JsonObject, objectOf, textOf } from './json.ts';
import { Rejection } from './rejection.ts';

/** Prose runs to about four bytes a token, and code to a little over three. */
export const BYTES_PER_TOKEN = 3;
/** For a document or a conversation that the request names but does not hold. */
export const UNSEEN_TOKENS = 100_000;
/** Providers scale an image down, so its bytes say nothing of its tokens. */
const IMAGE_TOKENS = 5000;
/** Providers add text of their own, such as how to call tools. */
const FRAMING_TOKENS = 50;
const TOOL_FRAMING_TOKENS = 600;
const DEEPEST_NESTING = 200;

export interface InputEstimate {
  tokens: number;
  /** It asks to be cached for an hour, the dearest kind of input. */
  cachesForHour: boolean;
}

/** On the high side, in any of the four APIs. */
export function estimateInput(body: JsonObject, byteLength: number): InputEstimate {
  let tokens = byteLength / BYTES_PER_TOKEN + (body.tools ? TOOL_FRAMING_TOKENS : FRAMING_TOKENS);
  let cachesForHour = false;

  function visit(value: unknown, depth: number): void {
    if (typeof value !== 'object' || value === null) return;
    if (depth > DEEPEST_NESTING) throw new Rejection(400, 'The request is nested too deeply.');
    if (isObject(value)) {
      const image = imageIn(value);
      if (image) tokens += IMAGE_TOKENS - image.length / BYTES_PER_TOKEN;
      else if (namesDocument(value)) tokens += UNSEEN_TOKENS;
      cachesForHour ||= objectOf(value.cache_control).ttl === '1h';
    }
    for (const child of Object.values(value)) visit(child, depth + 1);
  }

  visit(body, 0);
  return { tokens: Math.ceil(tokens), cachesForHour };
}

/** The data, address or id of the image that this part holds. */
function imageIn(part: JsonObject): string {
  if (part.type === 'image') {
    const { data, url, file_id } = objectOf(part.source);
    return textOf(data ?? url ?? file_id);
  }
  if (part.type === 'input_image') return textOf(part.image_url ?? part.file_id);
  if (part.type === 'image_url') return textOf(objectOf(part.image_url).url);
  const isImage = textOf(part.mimeType ?? part.mime_type).startsWith('image/');
  return isImage ? textOf(part.data ?? part.fileUri ?? part.file_uri) : '';
}

function namesDocument(part: JsonObject): boolean {
  if (part.type === 'document') return ['url', 'file'].includes(textOf(objectOf(part.source).type));
  if (part.type === 'input_file') return !part.file_data;
  if (part.type === 'file') return Boolean(objectOf(part.file).file_id);
  return textOf(part.fileUri ?? part.file_uri) !== '';
}
