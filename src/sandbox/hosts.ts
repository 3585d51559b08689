import { UsageError } from '../core/errors.ts';

export interface Address {
  /** Lower case, without brackets. In a rule it may start with `*.`. */
  host: string;
  /** In a rule, unset means the web's two ports. */
  port?: number;
}

const WEB_PORTS = [80, 443];

const PROVIDER_APIS = new RegExp(
  `(^|\\.)(${[
    'api\\.anthropic\\.com',
    'claude\\.ai',
    'api\\.openai\\.com',
    'chatgpt\\.com',
    'openai\\.azure\\.com',
    '(services\\.ai|cognitiveservices)\\.azure\\.com',
    '(generativelanguage|cloudcode-pa|([\\w-]+-)?aiplatform)\\.googleapis\\.com',
    'bedrock[\\w-]*\\.[\\w-]+\\.amazonaws\\.com',
    'openrouter\\.ai',
    'api\\.(x\\.ai|mistral\\.ai|groq\\.com|deepseek\\.com|together\\.xyz|githubcopilot\\.com)',
  ].join('|')})$`,
);

/** Reads a URL, `host` or `host:port`. The URL parser gives every spelling of an address one form. */
export function parseAddress(text: string): Address | undefined {
  const isUrl = text.includes('://');
  const url = URL.parse(isUrl ? text : `http://${text}`);
  const host = url?.hostname.replace(/^\[|\]$|\.$/g, '');
  if (!url || !host || !/^(\*\.)?[\w.:-]{1,253}$/.test(host)) return undefined;
  if (isUrl) return { host, port: Number(url.port || (url.protocol === 'http:' ? 80 : 443)) };
  if (/[/@?#\\]/.test(text)) return undefined;
  const port = /:(\d+)$/.exec(text)?.[1];
  return port ? { host, port: Number(port) } : { host };
}

export function parseAddresses(texts: string[]): Address[] {
  return texts.flatMap((text) => parseAddress(text) ?? []);
}

export function parseSetting(text: string): Address {
  const address = parseAddress(text);
  if (address) return address;
  throw new UsageError(
    `sandbox.hosts has ${JSON.stringify(text)}, which is not a host.`,
    'Write it as example.com, example.com:8443 or "*.example.com".',
  );
}

export function matches(rule: Address, { host, port = 443 }: Address): boolean {
  const isPort = rule.port === undefined ? WEB_PORTS.includes(port) : rule.port === port;
  if (rule.host.startsWith('*.')) return isPort && host.endsWith(rule.host.slice(1));
  return isPort && (rule.host === host || (isLoopback(rule.host) && isLoopback(host)));
}

export function isLoopback(host: string): boolean {
  return /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|::1?|::ffff:(7f\w\w:\w+|127\..+))$/.test(host);
}

export function isProviderApi(host: string): boolean {
  return PROVIDER_APIS.test(host);
}

export function loopbackPorts(addresses: Address[]): number[] {
  return addresses.flatMap(({ host, port }) => (isLoopback(host) && port ? [port] : []));
}

/** As it would be written in sandbox.hosts. */
export function formatAddress({ host, port }: Address): string {
  const name = host.includes(':') ? `[${host}]` : host;
  return port === undefined || WEB_PORTS.includes(port) ? name : `${name}:${port}`;
}
