import { expect, test } from 'vitest';
import { createPolicy } from '../../src/sandbox/policy.ts';
import { describeSandboxed } from '../support/sandbox.js';
import { enclose, machineWith, serverSaying } from './support.js';

// These name the proxy, since loopback otherwise goes round it.
const relayed = (url) => `curl -s --noproxy '' -x "$HTTP_PROXY" '${url}'`;
const tunnelled = (url) => `${relayed(url)} --proxytunnel`;
const everyWay = (url) => [`curl -s '${url}'`, relayed(url), tunnelled(url)].join('; ');

/** A company's proxy, which answers for every host itself, so that no test leaves loopback. */
async function userProxy() {
  const { server, requests, port } = await serverSaying('relayed;');
  server.on('connect', ({ url, headers }, socket) => {
    requests.push({ url, headers });
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.once('data', () => socket.end('HTTP/1.1 200 OK\r\ncontent-length: 10\r\n\r\ntunnelled;'));
  });
  const url = `http://me:hunter2@127.0.0.1:${port}`;
  return { requests, env: { HTTP_PROXY: url, HTTPS_PROXY: url } };
}

describeSandboxed('the network in the sandbox', () => {
  test('a port of this machine is refused, and the refusal is reported once, for that process', async () => {
    const { url, port, requests } = await serverSaying('reached');
    const { sh } = await enclose(machineWith());
    const { stdout, refusedHosts } = await sh(everyWay(url));
    expect(requests).toEqual([]);
    expect(stdout).toContain(`does not allow 127.0.0.1:${port}`);
    expect(refusedHosts).toEqual([`127.0.0.1:${port}`]);
    expect((await sh('true')).refusedHosts).toEqual([]);
  });

  test('the meter and sandbox.ports are reached at their own numbers', async () => {
    const [meter, database] = [await serverSaying('meter;'), await serverSaying('database;')];
    const { sh } = await enclose(machineWith(), { ports: [meter.port], settings: { ports: [database.port] } });
    expect(await sh(`${everyWay(meter.url)}; curl -s http://localhost:${database.port}`)).toMatchObject({
      stdout: 'meter;meter;meter;database;',
      refusedHosts: [],
    });
  });

  test('the hosts of one launch are closed to the next', async () => {
    const { url, port, requests } = await serverSaying('renewed;');
    const { sh } = await enclose(machineWith());
    expect((await sh(everyWay(url), { hosts: [`127.0.0.1:${port}`] })).stdout).toBe('renewed;'.repeat(3));
    await sh(everyWay(url));
    expect(requests).toHaveLength(3);
  });

  test("the meter's upstream is closed under every name, even as a registry", async () => {
    const { url, port, requests } = await serverSaying('unmetered');
    const { sh } = await enclose(machineWith({ 'home/.npmrc': `registry=${url}` }), { forbiddenHosts: [url] });
    const names = ['127.0.0.1', 'localhost', 'LOCALHOST.', '127.1', '[::ffff:127.0.0.1]'];
    const script = names.map((name) => everyWay(`http://${name}:${port}`)).join('; ');
    expect((await sh(script, { hosts: [url] })).refusedHosts).toContain(`localhost:${port}`);
    expect(requests).toEqual([]);
  });

  test("listed hosts go through the user's proxy, whose password stays outside", async () => {
    const { env, requests } = await userProxy();
    const { sh } = await enclose(machineWith(), { env, settings: { hosts: ['docs.test', '*.cdn.test'] } });
    const { stdout } = await sh(`curl -s http://docs.test/page; ${tunnelled('http://a.cdn.test')}; env`);
    expect(stdout).toMatch(/^relayed;tunnelled;/);
    expect(stdout).not.toContain('hunter2');
    expect(requests.map(({ url }) => url)).toEqual(['http://docs.test/page', 'a.cdn.test:80']);
    for (const { headers } of requests) expect(headers['proxy-authorization']).toBe(`Basic ${btoa('me:hunter2')}`);
  });

  test('other names and other ports of a listed host are refused, and the list is bounded', async () => {
    const { env, requests } = await userProxy();
    const { sh } = await enclose(machineWith(), { env, settings: { hosts: ['docs.test', '*.cdn.test'] } });
    const hosts = ['docs.test:22', 'a.docs.test', 'docs.test.other.test', 'cdn.test', 'notcdn.test'];
    const { refusedHosts } = await sh(`curl -s 'https://{${hosts}}' 'http://host[1-50].test'`);
    expect(refusedHosts.slice(0, hosts.length)).toEqual(hosts);
    expect(refusedHosts).toHaveLength(20);
    expect(requests).toEqual([]);
  });

  test("the user's registries are reached, without their tokens", async () => {
    const [npm, pip] = [await serverSaying('npm;'), await serverSaying('pip;')];
    const machine = machineWith({
      'home/.npmrc': `\uFEFF@acme:registry=${npm.url}/\r\n//127.0.0.1:${npm.port}/:_authToken=hunter2\r\n`,
      'home/.config/pip/pip.conf': `[global]\nindex-url = http://me:hunter2@127.0.0.1:${pip.port}/simple\n`,
    });
    const { sh } = await enclose(machine);
    const { stdout } = await sh(`curl -s ${npm.url} ${pip.url}; cat ~/.npmrc ~/.config/pip/pip.conf; env`);
    expect(stdout).toMatch(/^npm;pip;/);
    expect(stdout).toContain(`@acme:registry=${npm.url}/\n`);
    expect(stdout).toContain(`index-url=${pip.url}/simple`);
    expect(stdout).not.toContain('hunter2');
  });

  test('a test server inside may take a port that is in use outside', async () => {
    const { port, requests } = await serverSaying('outside');
    const { sh } = await enclose(machineWith());
    const script = `require('http').createServer((_, response) => response.end('inside')).listen(${port}, async () => {
      process.stdout.write(await (await fetch('http://localhost:${port}')).text());
      process.exit();
    })`;
    expect((await sh('node', { stdin: script })).stdout).toBe('inside');
    expect(requests).toEqual([]);
  });

  test('a listed port where nothing listens, and a malformed request, leave the proxy working', async () => {
    const [up, down] = [await serverSaying('up'), await serverSaying('down')];
    down.server.close();
    const { sh } = await enclose(machineWith(), { settings: { ports: [up.port, down.port] } });
    const faults = `${everyWay(down.url)}; curl -s "$HTTP_PROXY"; curl -s -X 'NO SUCH' "$HTTP_PROXY"`;
    expect((await sh(`(${faults}) > /dev/null; ${relayed(up.url)}`)).stdout).toBe('up');
  });
});

test.each([
  [{ hosts: ['api.anthropic.com'] }, 'without the meter'],
  [{ hosts: ['gateway.test'] }, 'without the meter'],
  [{ ports: [4000] }, 'without the meter'],
  [{ hosts: ['two words'] }, 'not a host'],
  [{ hosts: ['*'] }, 'not a host'],
])('the settings %j are refused: %s', (settings, problem) => {
  const { options } = machineWith();
  const forbiddenHosts = ['https://gateway.test/v1', 'http://127.0.0.1:4000'];
  expect(() =>
    createPolicy({ ...options, forbiddenHosts, settings: { ...options.settings, ...settings } }, []),
  ).toThrow(problem);
});

test("a wildcard has no rule for a provider's API", async () => {
  const { options } = machineWith();
  const policy = createPolicy({ ...options, settings: { ...options.settings, hosts: ['*.googleapis.com'] } }, []);
  expect(await policy.ruleFor({ host: 'storage.googleapis.com', port: 443 }, [])).toBeDefined();
  expect(await policy.ruleFor({ host: 'generativelanguage.googleapis.com', port: 443 }, [])).toBeUndefined();
});
