const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The proxy that the user's HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for a URL. */
export function proxyFor(url: URL, env: Record<string, string | undefined>): string | undefined {
  const setting = (name: string) => env[name] || env[name.toUpperCase()];
  const secure = url.protocol === 'https:';
  const proxy = setting(secure ? 'https_proxy' : 'http_proxy');
  if (!proxy || LOOPBACK.test(url.hostname)) return undefined;

  const names = [`.${url.hostname}`, `.${url.hostname}:${url.port || (secure ? 443 : 80)}`];
  const exempts = (rule: string) => rule === '*' || names.some((name) => name.endsWith(rule.replace(/^\*?\.?/, '.')));
  const rules =
    setting('no_proxy')
      ?.toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  if (rules.some(exempts)) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
