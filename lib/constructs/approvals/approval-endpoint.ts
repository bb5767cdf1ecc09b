import { RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import {
  type DomainMappingOptions,
  HttpApi,
  HttpMethod,
  HttpRoute,
  HttpRouteKey,
  type HttpStage,
  LogGroupLogDestination,
} from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { vendedLogName } from '../logs';

export interface ApprovalEndpointProps {
  /** Of the API. @default 'Approval links of sagas' */
  readonly description?: string;
  /** Requests a second, for all sagas together. @default 10 */
  readonly rateLimit?: number;
  /** @default 20 */
  readonly burstLimit?: number;
  /** A domain of your own for the links. @default the API's execute-api address */
  readonly domainMapping?: DomainMappingOptions;
  /** Of the access log. @default RetentionDays.THREE_MONTHS */
  readonly retention?: RetentionDays;
  /** Of the access log. @default RemovalPolicy.RETAIN */
  readonly removalPolicy?: RemovalPolicy;
  /** Of the access log. Its policy must let CloudWatch Logs use it. @default AWS's key */
  readonly encryptionKey?: IKey;
}

const STACK_ENDPOINT = 'SagaApprovalEndpoint';

/** The route and not the path, which holds the link's secret. */
const ACCESS_LOG = JSON.stringify({
  requestId: '$context.requestId',
  time: '$context.requestTime',
  ip: '$context.identity.sourceIp',
  userAgent: '$context.identity.userAgent',
  method: '$context.httpMethod',
  route: '$context.routeKey',
  status: '$context.status',
});

/** The throttled HTTP API behind mailed links, or behind callbacks. Each saga that shares it has a route and a function of its own. */
export class ApprovalEndpoint extends Construct {
  /** The one that a stack's sagas share unless they are given another. */
  static of(scope: Construct, props?: ApprovalEndpointProps): ApprovalEndpoint {
    const stack = Stack.of(scope);
    const existing = stack.node.tryFindChild(STACK_ENDPOINT) as ApprovalEndpoint | undefined;
    return existing ?? new ApprovalEndpoint(stack, STACK_ENDPOINT, props);
  }

  /** Has a route for each saga. */
  readonly api: HttpApi;
  /** Has the throttling and the access log. */
  readonly stage: HttpStage;
  /** Without a slash at the end. */
  readonly url: string;

  constructor(scope: Construct, id: string, props: ApprovalEndpointProps = {}) {
    super(scope, id);
    const { rateLimit = 10, burstLimit = 20, domainMapping, description = 'Approval links of sagas' } = props;
    const { retention = RetentionDays.THREE_MONTHS, removalPolicy = RemovalPolicy.RETAIN } = props;
    this.api = new HttpApi(this, 'Api', { description, createDefaultStage: false });
    const accessLog = new LogGroup(this, 'AccessLog', {
      logGroupName: vendedLogName('apigateway', this.api.apiId),
      retention,
      removalPolicy,
      encryptionKey: props.encryptionKey,
    });
    this.stage = this.api.addStage('Stage', {
      stageName: '$default',
      autoDeploy: true,
      throttle: { rateLimit, burstLimit },
      domainMapping,
      accessLogSettings: {
        destination: new LogGroupLogDestination(accessLog),
        format: AccessLogFormat.custom(ACCESS_LOG),
      },
    });
    this.url = domainMapping ? this.stage.domainUrl.replace(/\/$/, '') : this.api.apiEndpoint;
  }

  /** Returns what the saga's links start with. The route is in `scope`, so the endpoint may be in another stack. */
  addSaga(scope: Construct, ledgerScope: string, handler: IFunction): string {
    new HttpRoute(scope, 'Route', {
      httpApi: this.api,
      routeKey: HttpRouteKey.with(`/${ledgerScope}/{secret}`, HttpMethod.ANY),
      integration: new HttpLambdaIntegration('Links', handler),
    });
    return `${this.url}/${ledgerScope}`;
  }
}
