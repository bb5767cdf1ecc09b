import { Annotations, Stack, Token } from 'aws-cdk-lib';
import { Grant } from 'aws-cdk-lib/aws-iam';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { Env } from '../../contract/deployment';
import { canEscalate } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';
import { NoticeEnv } from '../../contract/notice-settings';
import { secretArns } from '../arns';
import { SagaDashboard } from '../monitoring/dashboard';
import { decidingFunction, type SagaParts } from '../saga-parts';
import { ApprovalEndpoint } from './approval-endpoint';
import { MailEvents } from './mail-events';
import { noticesTopic } from './notices-topic';
import { quorumProblems } from './quorums';
import { SlackApprovals } from './slack-approvals';
import type { SlackOptions } from './slack-props';

export interface ApprovalProps {
  /**
   * An address that SES has verified, such as `Sagas <sagas@example.com>`. Each approver then gets a personal link.
   * @default SNS sends the mail, and a group shares one link
   */
  readonly sender?: string;
  /** Serves the mailed links. @default one for the stack, made if any gate has someone to ask */
  readonly approvalEndpoint?: ApprovalEndpoint;
  /** With false, the saga has no public route: mails carry no link, and operators decide under IAM. @default true */
  readonly approvalLinks?: boolean;
  /** Also asks in Slack, with buttons. @default none */
  readonly slack?: SlackOptions;
}

/** Whether any gate of the saga can have someone to send a link to. */
function sendsLinks({ steps, escalation, rollback, planner }: Manifest): boolean {
  const actions = steps.filter((step) => step.kind === 'action');
  if (actions.some(({ approval }) => approval && (approval.by ?? escalation.to))) return true;
  const mayAskAboutPlan =
    rollback.alwaysAsk ||
    planner !== undefined ||
    actions.some(({ tool }) => tool?.isPlanned) ||
    actions.some(({ effect }) => effect.kind === 'irreversible');
  return (escalation.to ?? escalation.webhook) !== undefined && (mayAskAboutPlan || steps.some(canEscalate));
}

/** The bare address, which is what IAM compares. */
function addressIn(sender: string): string {
  const address = /<([^<>]+)>$/.exec(sender.trim())?.[1] ?? sender.trim();
  if (Token.isUnresolved(address) || /^[^\s@<>]+@[^\s@<>]+$/.test(address)) return address;
  throw new Error(
    `The sender ${JSON.stringify(sender)} is not an email address. Write it as "sagas@example.com" or "Sagas <sagas@example.com>".`,
  );
}

/** How a saga reaches people, and how their answers come back. */
export class Approvals extends Construct {
  /** Gets every notice. */
  readonly topic: ITopic;
  /** Absent where the saga sends no links. */
  readonly endpoint?: ApprovalEndpoint;
  /** Whether the topic's own subscriptions carry the mail. */
  readonly hasSubscribers: boolean;
  /** Present where SES carries it. */
  readonly mailEvents?: MailEvents;
  /** Present where it asks in Slack. */
  readonly slack?: SlackApprovals;
  private readonly linkBase?: string;

  /** @internal */
  constructor(
    scope: Construct,
    id: string,
    private readonly saga: SagaParts,
    private readonly props: ApprovalProps,
  ) {
    super(scope, id);
    const { sender, slack, approvalLinks = true } = props;
    if (slack) this.slack = new SlackApprovals(this, 'Slack', saga, slack);
    const problems = quorumProblems(
      saga.manifest,
      !approvalLinks ? 'none' : sender === undefined ? 'shared' : 'personal',
      Object.keys(slack?.channels ?? {}),
    );
    const fatal = problems.filter((problem) => problem.isFatal);
    if (fatal.length > 0) throw new Error(fatal.map(({ message }) => message).join('\n'));
    for (const { message } of problems) Annotations.of(this).addWarningV2('cdk-saga:quorum', message);

    this.topic = noticesTopic(this, sender === undefined ? saga.manifest.approvers : {}, saga.encryptionKey);
    this.hasSubscribers = sender === undefined && Object.values(saga.manifest.approvers).flat().length > 0;
    if (sender !== undefined) this.mailEvents = new MailEvents(this, 'MailEvents');
    if (!approvalLinks || !sendsLinks(saga.manifest)) return;
    this.endpoint = props.approvalEndpoint ?? ApprovalEndpoint.of(this, saga.logs);
    this.linkBase = this.endpoint.addSaga(this, saga.ledgerScope, decidingFunction(this, 'Links', 'links', saga));
  }

  /** Gives a function that calls `notifyingPorts` its settings and permissions. @internal */
  letNotify(notifier: lambda.Function): void {
    const { sender } = this.props;
    const { webhook } = this.saga.manifest.escalation;
    const environment = {
      [Env.topic]: this.topic.topicArn,
      [NoticeEnv.sender]: sender,
      [NoticeEnv.mailEvents]: this.mailEvents?.configurationSetName,
      [NoticeEnv.linkBase]: this.linkBase,
      [NoticeEnv.dashboardUrl]: SagaDashboard.of(this).url,
    };
    for (const [name, value] of Object.entries(environment))
      if (value !== undefined) notifier.addEnvironment(name, value);
    this.topic.grantPublish(notifier);
    if (sender !== undefined) this.grantSend(notifier, sender);
    this.slack?.letEnqueue(notifier);
    if (webhook === undefined) return;
    const resourceArns = secretArns(this, webhook);
    Grant.addToPrincipal({ grantee: notifier, actions: ['secretsmanager:GetSecretValue'], resourceArns });
  }

  /** Lets the sweeper see whose subscription delivers nothing. @internal */
  letWatch(grantee: lambda.Function): void {
    if (!this.hasSubscribers) return;
    Grant.addToPrincipal({ grantee, actions: ['sns:ListSubscriptionsByTopic'], resourceArns: [this.topic.topicArn] });
  }

  /** The verified identity may be the address or any domain above it, and the sandbox checks recipients' too. */
  private grantSend(grantee: lambda.Function, sender: string): void {
    Grant.addToPrincipal({
      grantee,
      actions: ['ses:SendEmail'],
      resourceArns: ['identity', 'configuration-set'].map((resource) =>
        Stack.of(this).formatArn({ service: 'ses', resource, resourceName: '*' }),
      ),
      conditions: { StringEquals: { 'ses:FromAddress': addressIn(sender) } },
    });
  }
}
