const MASK = Buffer.from('[key]');
/** A shorter key is a placeholder for a local server, such as "ollama", and may well be a word of the reply. */
export const SHORTEST_REAL_KEY = 16;

export function redact(text: string, key: string | undefined): string {
  return key ? text.replaceAll(key, MASK.toString()) : text;
}

/** Takes the key out of a stream. It holds back only an ending that could be the start of the key. */
export async function* redactStream(chunks: AsyncIterable<Buffer>, key = ''): AsyncIterable<Buffer> {
  if (key.length < SHORTEST_REAL_KEY) return yield* chunks;
  const secret = Buffer.from(key);
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    let rest = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    for (let at = rest.indexOf(secret); at >= 0; at = rest.indexOf(secret)) {
      yield Buffer.concat([rest.subarray(0, at), MASK]);
      rest = rest.subarray(at + secret.length);
    }
    const safe = startOfPartialMatch(rest, secret);
    held = rest.subarray(safe);
    yield rest.subarray(0, safe);
  }
  yield held;
}

function startOfPartialMatch(bytes: Buffer, secret: Buffer): number {
  for (let at = Math.max(0, bytes.length - secret.length + 1); at < bytes.length; at++) {
    if (bytes[at] === secret[0] && bytes.subarray(at).equals(secret.subarray(0, bytes.length - at))) return at;
  }
  return bytes.length;
}
