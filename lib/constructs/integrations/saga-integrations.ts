import { Names } from 'aws-cdk-lib';
import { type HttpRouteIntegration, PayloadFormatVersion } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { EventBus, type IEventBus, type OnEventOptions, Rule } from 'aws-cdk-lib/aws-events';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { SagaAddress } from '../../contract/deployment';
import { EVENT_SOURCE, EventTypes } from '../../contract/integrations';
import { machineIdentity } from '../machine';
import { SagaMetrics } from '../monitoring/metrics';
import { decidingFunction, giveAddress, type SagaParts } from '../saga-parts';
import { Announcer } from './announcer';
import { type HttpStartOptions, type QueueStartOptions, type TargetStartOptions, triggerSettings } from './options';
import { QueueTrigger, RuleTrigger, type StartedSaga, triggerFunction } from './triggers';

/** How other services start a saga, signal it and hear of it. Each part is deployed only once it is asked for. */
export abstract class SagaIntegrations extends SagaMetrics {
  /** @internal */
  protected abstract readonly parts: SagaParts;
  abstract readonly address: string;
  private readonly shared = new Map<string, { options: object; made: unknown }>();

  /** What sends the events, if the saga has any. */
  get events(): Announcer | undefined {
    return this.node.tryFindChild('Events') as Announcer | undefined;
  }

  /** The `address` for a `SagaClient` under `grantSignal`. */
  get signalAddress(): string {
    const address: SagaAddress = { ...JSON.parse(this.address), signaller: this.signaller().functionArn };
    return JSON.stringify(address);
  }

  /** Starts a run for each message. One that cannot start a run goes to the dead-letter queue with the reason. */
  addEventSource(queue: IQueue, options: QueueStartOptions = {}): QueueTrigger {
    const id = `Source${Names.nodeUniqueId(queue.node)}`;
    if (this.node.tryFindChild(id)) throw new Error(`${queue.node.path} starts this saga already. Add it once.`);
    return new QueueTrigger(this, id, this.started(), queue, options);
  }

  /** A rule's target that starts a run for each event, with the event's detail as its input. */
  asTarget({ id = '', ...options }: TargetStartOptions = {}): RuleTrigger {
    return this.once(`Target${id}`, options, (name) => new RuleTrigger(this, name, this.started(), options));
  }

  /** For a route of an HTTP API, which starts a run with the request's body. Give the route an authorizer. */
  asHttpIntegration({ id = '', ...options }: HttpStartOptions = {}): HttpRouteIntegration {
    const starter = this.once(`HttpStarter${id}`, options, (name) =>
      triggerFunction(this, name, 'http-trigger', this.started(), triggerSettings(options)),
    );
    return new HttpLambdaIntegration('StartSaga', starter, { payloadFormatVersion: PayloadFormatVersion.VERSION_2_0 });
  }

  /**
   * Allows `signal` and nothing else. Whoever may write one fact may write any, so this is the right to call a function
   * that only signals. A function is also given `signalAddress`, unless it has another saga's address.
   */
  grantSignal(grantee: IGrantable): Grant {
    if (grantee instanceof lambda.Function) giveAddress(grantee, this.signalAddress, this.address);
    const resourceArns = [this.signaller().functionArn];
    return Grant.addToPrincipal({ grantee, actions: ['lambda:InvokeFunction'], resourceArns });
  }

  /** A rule for each run that commits. */
  onCommitted(id: string, options?: OnEventOptions): Rule {
    return this.on(EventTypes.committed, id, options);
  }

  /** Nothing of the run is left. A rollback that leaves something is `onMitigated` or `onNeedsAttention`. */
  onRolledBack(id: string, options?: OnEventOptions): Rule {
    return this.on(EventTypes['rolled-back'], id, options);
  }

  /** A run has turned back, and only what the saga declares irreversible or partial remains. */
  onMitigated(id: string, options?: OnEventOptions): Rule {
    return this.on(EventTypes.mitigated, id, options);
  }

  /** A run has stopped, effects may remain, and a person must look. */
  onNeedsAttention(id: string, options?: OnEventOptions): Rule {
    return this.on(EventTypes['needs-attention'], id, options);
  }

  /** A run waits for a person or a signal. */
  onGateOpened(id: string, options?: OnEventOptions): Rule {
    return this.on(EventTypes.gate, id, options);
  }

  /** @internal */
  protected announcer(bus?: IEventBus): Announcer {
    return (
      this.events ??
      new Announcer(this, 'Events', this.parts, bus ?? EventBus.fromEventBusName(this, 'DefaultBus', 'default'))
    );
  }

  private on(type: string, id: string, { target, ...options }: OnEventOptions = {}): Rule {
    // Among the saga's own children, an id such as "Events" or "Sweep" would be taken.
    const announcer = this.announcer();
    const rule = new Rule(announcer.rules, id, { ...options, eventBus: announcer.bus });
    rule.addEventPattern({ source: [EVENT_SOURCE], detailType: [type], detail: { scope: [this.parts.ledgerScope] } });
    rule.addTarget(target);
    return rule;
  }

  private started(): StartedSaga {
    return { ...this.parts, main: machineIdentity(this) };
  }

  private signaller(): lambda.Function {
    return this.once('Signaller', {}, (name) => decidingFunction(this, name, 'signaller', this.parts));
  }

  /** Calls with the same options share their resources, whose ids thus depend on no order of calls. */
  private once<T>(id: string, options: object, make: (id: string) => T): T {
    const found = this.shared.get(id) ?? { options, made: make(id) };
    this.shared.set(id, found);
    const [first, second] = [found.options, options] as Record<string, unknown>[];
    const differing = Object.keys({ ...first, ...second }).find((name) => first?.[name] !== second?.[name]);
    if (differing)
      throw new Error(`${this.node.path}/${id} exists with another "${differing}". Give this one an "id" of its own.`);
    return found.made as T;
  }
}
