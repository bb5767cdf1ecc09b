import type { LambdaClient } from '@aws-sdk/client-lambda';
import { INVOKE_REQUESTS } from '../contract/aws-requests';
import type { Json } from '../contract/data/json';
import { Errors, SagaError } from '../contract/errors';

export interface SignalRequest {
  readonly run: string;
  readonly name: string;
  readonly data: Json;
  readonly by?: string;
  readonly reason?: string;
}

export type SignalAnswer = { readonly isFirst: boolean } | { readonly error: string; readonly message: string };

/** One of the saga's functions, through which a caller acts that has no right to the ledger. */
export class RemoteFunction<Request, Answer extends object> {
  /** `ifLost` says what to do when nobody knows what came of a request. */
  constructor(
    private readonly functionArn: string,
    private readonly ifLost: string,
    private client?: LambdaClient,
  ) {}

  async send(request: Request): Promise<Answer> {
    // Most clients never need it.
    const sdk = (await import('@aws-sdk/client-lambda')) as unknown as typeof import('@aws-sdk/client-lambda');
    this.client ??= new sdk.LambdaClient(INVOKE_REQUESTS);
    const invoke = new sdk.InvokeCommand({ FunctionName: this.functionArn, Payload: JSON.stringify(request) });
    const { FunctionError, Payload = [] } = await this.client.send(invoke);
    const payload = JSON.parse(Buffer.from(Payload).toString());
    if (FunctionError) throw new SagaError(Errors.unavailable, `${this.ifLost} ${payload.errorMessage}`);
    if ('error' in payload) throw new SagaError(payload.error, payload.message);
    return payload;
  }
}
