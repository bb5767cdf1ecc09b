import { CfnOutput, RemovalPolicy } from 'aws-cdk-lib';
import { HttpMethod, HttpRoute, HttpRouteKey } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import { SubscriptionFilter, Topic } from 'aws-cdk-lib/aws-sns';
import { LambdaSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Construct } from 'constructs';
import { SlackEnv, TAP_SCOPE } from '../../contract/slack-settings';
import { acknowledge, acknowledgeFindings } from '../acknowledgements';
import { letCloudWatchUse } from '../encryption';
import { Bundler } from '../functions/bundle';
import { checkFunctionProps, type FunctionProps } from '../functions/handler-props';
import { sagaFunction } from '../functions/saga-function';
import { ApprovalEndpoint, type ApprovalEndpointProps } from './approval-endpoint';
import type { ISlackApp } from './slack-props';

export interface SlackAppProps extends ApprovalEndpointProps {
  /** Holds `{"botToken": "xoxb-…", "signingSecret": "…"}`. It is first read when a gate opens, and not in a deploy. */
  readonly secret: ISecret;
  /** Of the logs, the topic of taps and the function's environment. @default AWS's keys */
  readonly encryptionKey?: IKey;
  /** Settings for the function that answers Slack. @default 1,024 MB on arm64 */
  readonly functionProps?: FunctionProps;
}

const PATH = '/slack';
const TIMEOUT_MS = 5000;
/** Memory buys processor time, and a cold start must fit into Slack's three seconds. */
const MEMORY_MB = 1024;

/** Where one Slack app sends its taps. An app has one address, so all the sagas that use it share this, from any stack. */
export class SlackApp extends Construct implements ISlackApp {
  /** The `request_url` for the app's manifest. It is also an output of the stack. */
  readonly requestUrl: string;
  /** Answers Slack. It can reach no ledger. */
  readonly receiver: lambda.Function;
  private readonly secret: ISecret;
  private readonly taps: Topic;

  constructor(scope: Construct, id: string, props: SlackAppProps) {
    super(scope, id);
    const { secret, encryptionKey, functionProps = {} } = props;
    const { retention = RetentionDays.THREE_MONTHS, removalPolicy = RemovalPolicy.RETAIN } = props;
    if (typeof secret?.grantRead !== 'function')
      throw new Error(
        `The "secret" of ${this.node.path} must be a Secrets Manager secret, such as Secret.fromSecretNameV2(stack, 'SlackSecret', 'sagas/slack').`,
      );
    checkFunctionProps(functionProps);
    if (encryptionKey) letCloudWatchUse(encryptionKey, this);
    this.secret = secret;
    this.taps = new Topic(this, 'Taps', { enforceSSL: true, masterKey: encryptionKey });
    this.receiver = sagaFunction(this, 'Receiver', {
      memorySize: MEMORY_MB,
      environmentEncryption: encryptionKey,
      ...functionProps,
      code: new Bundler(undefined, __dirname).entry('slack/receiver'),
      timeoutMs: TIMEOUT_MS,
      logGroup: new LogGroup(this, 'Logs', { retention, removalPolicy, encryptionKey }),
      description: "Checks Slack's requests, and hands each tap to its saga",
    });
    this.receiver.addEnvironment(SlackEnv.taps, this.taps.topicArn);
    this.taps.grantPublish(this.receiver);
    this.giveSecret(this.receiver);

    const endpoint = new ApprovalEndpoint(this, 'Endpoint', { description: 'Approvals of sagas in Slack', ...props });
    const route = new HttpRoute(this, 'Route', {
      httpApi: endpoint.api,
      routeKey: HttpRouteKey.with(PATH, HttpMethod.POST),
      integration: new HttpLambdaIntegration('Receiver', this.receiver),
    });
    this.requestUrl = endpoint.url + PATH;
    new CfnOutput(this, 'RequestUrl', { value: this.requestUrl, description: 'The request_url of the Slack app' });
    acknowledge(route, 'APIG4', "Slack's signature is the credential, and the function checks it.");
    acknowledgeFindings(this);
  }

  /** Lets a function read the app's secret. */
  giveSecret(reader: lambda.Function): void {
    // Secrets Manager can misread an ARN that lacks its last six characters.
    reader.addEnvironment(SlackEnv.secret, this.secret.secretFullArn ?? this.secret.secretName);
    this.secret.grantRead(reader);
  }

  /** The subscription is in the function's stack, so the app may be in another. */
  addSaga(ledgerScope: string, taps: lambda.Function): void {
    const filterPolicy = { [TAP_SCOPE]: SubscriptionFilter.stringFilter({ allowlist: [ledgerScope] }) };
    this.taps.addSubscription(new LambdaSubscription(taps, { filterPolicy }));
  }
}
