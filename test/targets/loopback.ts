import { createServer } from 'node:http';
import { onTestFinished, vi } from 'vitest';
import { targetCalls } from '../../lib/targets/call-target';
import { Sdk } from '../../lib/targets/sdk';
import { Trial } from '../support/trial';

/** A real server for one test. `answer` returns `[status, body, headers]`, or nothing if it uses the response itself. */
export async function serve(answer = () => [200, {}]) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = Buffer.concat(await incoming.toArray());
    const { method, url, headers } = incoming;
    const request = { method, url, headers, bytes: body, body: String(body), line: `${method} ${url}` };
    requests.push(request);
    const given = await answer(request, response, requests.length);
    if (!given) return;
    const [status, content = '', extra] = given;
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    response.writeHead(status, { 'content-type': isRaw ? 'text/plain' : 'application/json', ...extra });
    response.end(isRaw ? content : JSON.stringify(content));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests, lines: () => requests.map(({ line }) => line) };
}

export function pointSdkAt(url, service = '') {
  vi.stubEnv(`AWS_ENDPOINT_URL${service && `_${service}`}`, url);
  onTestFinished(() => vi.unstubAllEnvs());
}

export async function serveAws(answer, service) {
  const server = await serve(answer);
  pointSdkAt(server.url, service);
  return server;
}

export function realCalls() {
  const sdk = new Sdk(__dirname);
  onTestFinished(() => sdk.close());
  return targetCalls(sdk);
}

/** A trial whose handlers are scripted, and whose other targets are called as a deployed function calls them. */
export function trialOf(yaml, options) {
  const real = realCalls();
  const call = (request) => (request.action.target.kind === 'handler' ? trial.call(request) : real(request));
  const trial = new Trial(yaml, { call, ...options });
  return trial;
}

/** Answers by the script, whose last entry repeats. `drop` ends the connection, as a lost reply does. */
export function scripted(...script) {
  return (_request, response, count) => {
    const entry = script[Math.min(count, script.length) - 1];
    if (entry !== 'drop') return entry;
    response.destroy();
  };
}

export const statuses = (report) => Object.fromEntries(report.steps.map(({ path, status }) => [path, status]));
