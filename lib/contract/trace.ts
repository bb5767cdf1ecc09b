import { hexDigest } from './data/keys';
import type { RunRef } from './events';

const TRACEPARENT = /^00-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})$/;

/** As W3C Trace Context asks, one that is malformed is dropped, and a new trace begins. */
export function validTraceparent(given: unknown): string | undefined {
  return typeof given === 'string' ? TRACEPARENT.exec(given.trim())?.[0] : undefined;
}

export function traceparentOfXray(header = ''): string | undefined {
  const [, time, rest] = /Root=1-(\w{8})-(\w{24})/.exec(header) ?? [];
  const parent = /Parent=(\w{16})/.exec(header)?.[1];
  return validTraceparent(`00-${time}${rest}-${parent}-${header.includes('Sampled=0') ? '00' : '01'}`);
}

export function xrayHeaderOf(traceparent: string): string {
  const [, trace = '', parent, flags = '00'] = TRACEPARENT.exec(traceparent) ?? [];
  return `Root=1-${trace.slice(0, 8)}-${trace.slice(8)};Parent=${parent};Sampled=${Number.parseInt(flags, 16) & 1}`;
}

/** A run that was started outside any trace has one of its own, which follows from its name and need not be stored. */
export function traceparentOf(scope: string, { id, correlationId, traceparent }: RunRef): string {
  if (traceparent) return traceparent;
  const hex = hexDigest(scope, id, correlationId);
  return `00-${hex.slice(0, 32)}-${hex.slice(32, 48)}-01`;
}

/** A header takes ASCII alone, so anything else in a correlation id is percent-encoded. */
export function traceHeaders(context: { traceparent: string; correlationId: string }): Record<string, string> {
  const encoded = (text: string): string => Buffer.from(text).toString('hex').replace(/../g, '%$&').toUpperCase();
  return { traceparent: context.traceparent, 'x-correlation-id': context.correlationId.replace(/[^!-~]+/g, encoded) };
}
