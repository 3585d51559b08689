import { StringDecoder } from 'node:string_decoder';
import { JSONParser } from '@streamparser/json';
import { createParser } from 'eventsource-parser';
import type { Api, Observed } from './apis/api.ts';
import { type JsonObject, objectOf, parseJson } from './json.ts';

const LARGEST_EVENT = 32 * 1024 * 1024;
/** The last two are for Gemini, which streams one JSON array unless it is asked for events. */
const FIELDS_OF_NOTE = [
  '$.usage',
  '$.usageMetadata',
  '$.service_tier',
  '$.error',
  '$.*.candidates',
  '$.*.usageMetadata',
];

/** Takes note of a chunk of the reply, and gives what the agent should get for it. */
export type ReplyReader = (chunk: Buffer) => Buffer | string;

/** `hide` picks out events that the meter asked for and the agent does not expect. */
export function replyReader(api: Api, reply: Observed, hide?: (message: JsonObject) => boolean): ReplyReader {
  let reader: ReplyReader | undefined;
  return (chunk) => {
    // The body decides, since some backends send their streams with no content type.
    const first = reader ? undefined : /\S/.exec(chunk.toString('latin1'))?.[0];
    if (first) reader = '{['.includes(first) ? jsonReader(api, reply) : eventReader(api, reply, hide);
    return reader ? reader(chunk) : chunk;
  };
}

function eventReader(api: Api, reply: Observed, hide?: (message: JsonObject) => boolean): ReplyReader {
  const decoder = new StringDecoder();
  let shown: string[] = [];
  const parser = createParser({
    maxBufferSize: LARGEST_EVENT,
    onEvent({ event, data }) {
      const message = objectOf(parseJson(data));
      api.observe(message, reply);
      if (!hide || hide(message)) return;
      if (event) shown.push(`event: ${event}\n`);
      shown.push(`data: ${data.replaceAll('\n', '\ndata: ')}\n\n`);
    },
    onComment: (comment) => shown.push(`: ${comment}\n\n`),
    onError(error) {
      if (error.type === 'max-buffer-size-exceeded') throw error;
    },
  });
  return (chunk) => {
    shown = [];
    parser.feed(decoder.write(chunk));
    return hide ? shown.join('') : chunk;
  };
}

function jsonReader(api: Api, reply: Observed): ReplyReader {
  const parser = new JSONParser({ paths: FIELDS_OF_NOTE, keepStack: false, stringBufferSize: 64 * 1024 });
  let broken = false;
  parser.onValue = ({ key, value }) => api.observe({ [String(key)]: value }, reply);
  // What cannot be read has no usage, and is charged as such.
  parser.onError = () => {
    broken = true;
  };
  return (chunk) => {
    if (!broken) parser.write(chunk);
    return chunk;
  };
}
