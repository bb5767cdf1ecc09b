import { type CallToolResult, ProtocolError, ProtocolErrorCode, SdkHttpError } from '@modelcontextprotocol/client';
import { canonicalJson, type Json, toJson } from '../../contract/data/json';
import { Errors, messageOf, SagaError } from '../../contract/errors';
import { McpErrors } from '../../contract/mcp';
import { MappedOutput } from '../../runtime/attempts/replies';
import { evaluate } from '../../runtime/core/expressions';
import { parseOutsideJson } from '../../runtime/core/outside-json';
import { parseBytes } from '../bytes';
import { type Credentials, quoted, withoutCredentials } from '../secrets';

function textsOf({ content }: CallToolResult): string[] {
  return content.flatMap((block) => (block.type === 'text' ? block.text : []));
}

function isRounded(value: unknown): boolean {
  if (typeof value === 'number') return Number.isInteger(value) && !Number.isSafeInteger(value);
  return typeof value === 'object' && value !== null && Object.values(value).some(isRounded);
}

function contentOf(result: CallToolResult): unknown {
  const [text] = textsOf(result);
  if (text === undefined || result.content.length > 1) return result.content;
  return /^\s*[[{]/.test(text) ? parseBytes(Buffer.from(text)) : text;
}

function isCopy(text: string, value: unknown): boolean {
  try {
    return canonicalJson(JSON.parse(text)) === canonicalJson(value);
  } catch {
    return false;
  }
}

/** The SDK rounds a long integer, and an undo of the rounded id would miss. Most servers send the same data as text too. */
export function outputOf(result: CallToolResult): unknown {
  const { structuredContent } = result;
  if (structuredContent === undefined) return contentOf(result);
  if (!isRounded(structuredContent)) return structuredContent;
  const copy = textsOf(result).find((text) => isCopy(text, structuredContent));
  if (copy !== undefined) return parseBytes(Buffer.from(copy));
  return new MappedOutput(null, { problem: 'The result holds an integer that is too long to be read exactly.' });
}

/** A find's answer is evidence, so it must be data. Prose, or JSON that was cut, would pass for a hit or for a miss. */
export function evidenceIn(result: CallToolResult): unknown {
  if (result.structuredContent !== undefined) return outputOf(result);
  const [text = ''] = result.content.length === 1 ? textsOf(result) : [];
  try {
    return parseOutsideJson(text);
  } catch {
    const message = 'The result has neither structuredContent nor one text that is JSON, so its meaning is not known.';
    throw new SagaError(Errors.invalidOutput, message);
  }
}

/** Of a result with `isError`. A server cannot give one of our names, which would be taken for the runtime's word. */
export async function toolFailure(
  result: CallToolResult,
  naming: Json | undefined,
  credentials: Credentials,
): Promise<SagaError> {
  const text = textsOf(result).join('\n');
  const body = toJson(result.structuredContent ?? contentOf(result));
  const name = naming === undefined ? undefined : await evaluate(naming, { text, body }).catch(() => undefined);
  const message = quoted(text, credentials) || 'The tool failed without a message.';
  if (typeof name !== 'string' || name === '' || /^(Saga|States|Http|Mcp)\./.test(name))
    return new SagaError(McpErrors.tool, message);
  return Object.assign(new SagaError(withoutCredentials(name, credentials), message), { code: McpErrors.tool });
}

function nameOf(error: unknown): string {
  if (error instanceof SdkHttpError) return `Mcp.Http${error.status}`;
  if (!(error instanceof ProtocolError)) return McpErrors.noReply;
  return error.code === ProtocolErrorCode.InvalidParams ? McpErrors.invalidParams : McpErrors.protocol;
}

/** Of a call that was sent, and got no result. */
export function callFailure(tool: string, error: unknown, credentials: Credentials): SagaError {
  return new SagaError(nameOf(error), `${tool} gave no result: ${quoted(messageOf(error), credentials)}`);
}
