import { paginateGetExecutionHistory, SFNClient } from '@aws-sdk/client-sfn';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { BOUNDED_REQUESTS } from '../contract/aws-requests';
import type { SagaAddress } from '../contract/deployment';
import { Errors, SagaError } from '../contract/errors';
import type { StartEnvelope } from '../contract/events';
import { ownerName } from '../contract/express';
import { executionArn } from '../contract/targets';
import { describeStack } from '../deploy/stacks';
import { FactKeys } from '../ledger/fact-keys';
import { Partitions } from '../ledger/store';
import { clientPorts } from '../runtime/aws/ports';
import type { Ports } from '../runtime/core/ports';
import { openingOf, type Run } from '../runtime/core/run';
import type { Backend, Started } from '../runtime/operate/backend';
import { awaitRest, startRun } from './start';

/** The sagas of a deployed stack, under the caller's own credentials. */
export class StackBackend implements Backend {
  private readonly sfn = new SFNClient(BOUNDED_REQUESTS);
  private found: Promise<Map<Ports, SagaAddress>> | undefined;

  /** `waitMs` is how long a command follows a run before it reports it as running. */
  constructor(
    private readonly stack: string,
    readonly waitMs: number,
  ) {}

  async sagas(): Promise<Ports[]> {
    return [...(await this.addresses()).keys()];
  }

  async start(ports: Ports, envelope: StartEnvelope): Promise<Started> {
    const { stateMachine, expressMachine = stateMachine } = (await this.addresses()).get(ports) as SagaAddress;
    const started = await startRun(ports, this.sfn, expressMachine, envelope);
    await awaitRest(started.run, this.waitMs, true);
    return started;
  }

  async act<T>(run: Run, action: (run: Run) => Promise<T>): Promise<T> {
    const result = await action(run);
    await awaitRest(run, this.waitMs, true);
    return result;
  }

  /** Of the Standard executions that took the run forward. Express keeps no history, and Standard drops it in time. */
  async transitions(run: Run): ReturnType<Backend['transitions']> {
    const { execution, express } = await openingOf(run);
    const { scope } = run.ports;
    const { stateMachine } = [...(await this.addresses()).values()].find((each) => each.scope === scope) as SagaAddress;
    const { facts } = await run.ledger.read(FactKeys.rounds);
    const later = facts.flatMap((fact) =>
      fact.type === 'owner' ? executionArn(stateMachine, ownerName(scope, run.ref.id, fact.number)) : [],
    );
    let count = 0;
    for (const each of [...(express ? [] : [execution]), ...later]) count += await this.statesEntered(each);
    return { transitions: count, billedTransitions: count };
  }

  private async statesEntered(arn: string): Promise<number> {
    const request = { executionArn: arn, includeExecutionData: false, maxResults: 1000 };
    let count = 0;
    try {
      for await (const page of paginateGetExecutionHistory({ client: this.sfn }, request))
        count += (page.events ?? []).filter(({ type }) => type?.endsWith('StateEntered')).length;
    } catch (error) {
      if ((error as Error).name !== 'ExecutionDoesNotExist') throw error;
    }
    return count;
  }

  async archived({ ports, ref }: Run): Promise<Map<string, unknown> | undefined> {
    const bucket = [...(await this.addresses()).values()].find(({ scope }) => scope === ports.scope)?.archive;
    if (!bucket) return undefined;
    const { Archive } = await import('../runtime/aws/archive.js');
    return new Archive(bucket).read(Partitions.facts(ports.scope, ref.id));
  }

  /** Who the credentials belong to: the session's name where that is an email address, as with single sign-on. */
  async caller(): Promise<string> {
    const { Arn = 'unknown' } = await new STSClient({}).send(new GetCallerIdentityCommand({}));
    return /[^/]+@[^/]+$/.exec(Arn)?.[0] ?? Arn;
  }

  addresses(): Promise<Map<Ports, SagaAddress>> {
    this.found ??= this.describe();
    return this.found;
  }

  private async describe(): Promise<Map<Ports, SagaAddress>> {
    const { sagas } = await describeStack(this.stack).catch((error: Error) => {
      throw new SagaError(
        Errors.unknownStack,
        `Cannot read the stack ${this.stack}: ${error.message || error.name}. Check its name, your region and your credentials.`,
      );
    });
    if (sagas.length === 0)
      throw new SagaError(
        Errors.unknownStack,
        `The stack ${this.stack} has no saga in it. Name the stack that holds the Saga construct.`,
      );
    return new Map(sagas.map((address) => [clientPorts(address, { sfn: this.sfn }), address]));
  }
}
