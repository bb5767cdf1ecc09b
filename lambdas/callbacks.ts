import { lambdaPorts } from '../lib/runtime/aws/ports';
import { answerCallback } from '../lib/runtime/operate/callbacks';
import { bodyOf, type HttpEvent, type HttpResult } from '../lib/triggers/http-api';

const ports = lambdaPorts(__dirname);

export async function handler(event: HttpEvent): Promise<HttpResult> {
  const request = { method: event.requestContext.http.method, path: event.rawPath, body: bodyOf(event) };
  const { status, headers, body } = await answerCallback(ports, request);
  return { statusCode: status, headers, body };
}
