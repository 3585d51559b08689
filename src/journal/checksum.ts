import { crc32 } from 'node:zlib';

const CHECKSUM = /,"crc":(\d+)\}$/;

/** A changed digit is still good JSON, and could lower what a run has spent. */
export function withChecksum(json: string): string {
  return `${json.slice(0, -1)},"crc":${crc32(json)}}`;
}

/** Undefined if the line does not match its checksum. One that has none, as after mending by hand, is taken as it is. */
export function withoutChecksum(line: string): string | undefined {
  const match = CHECKSUM.exec(line);
  if (!match) return line;
  const json = `${line.slice(0, match.index)}}`;
  return crc32(json) === Number(match[1]) ? json : undefined;
}
