export type { BundleOptions } from './bundle/settings';
export type { Catcher, ChoiceRule, Definition, Flow, Retrier, State } from './compile/asl';
export { type Compilation, type CompiledSaga, type CompileOptions, compileSaga, tryCompile } from './compile/compile';
export type { Sharing } from './compile/lower-calls';
export type { Overrides } from './compile/lower-names';
export type { Size } from './compile/size';
export { ApprovalEndpoint, type ApprovalEndpointProps } from './constructs/approvals/approval-endpoint';
export type { ApprovalProps, Approvals } from './constructs/approvals/approvals';
export type { MailEvents } from './constructs/approvals/mail-events';
export { SlackApp, type SlackAppProps } from './constructs/approvals/slack-app';
export type { SlackApprovals } from './constructs/approvals/slack-approvals';
export type { ISlackApp, SlackOptions } from './constructs/approvals/slack-props';
export type { ArchiveOptions, LedgerArchive } from './constructs/archive';
export type {
  ActionDefaults,
  ActionProps,
  FunctionProps,
  HandlerPropsByAction,
} from './constructs/functions/handler-props';
export type { HandlerProps } from './constructs/functions/saga-function';
export type { Announcer } from './constructs/integrations/announcer';
export type {
  HttpStartOptions,
  QueuedOptions,
  QueueStartOptions,
  TargetStartOptions,
  TriggerOptions,
} from './constructs/integrations/options';
export type { QueueAlarms } from './constructs/integrations/queues';
export type { SagaIntegrations } from './constructs/integrations/saga-integrations';
export type { QueueTrigger, RuleTrigger } from './constructs/integrations/triggers';
export { LedgerTable, type LedgerTableProps } from './constructs/ledger-table';
export type { AlarmName } from './constructs/monitoring/alarm-rules';
export type { SagaDashboard } from './constructs/monitoring/dashboard';
export type { SagaMetrics } from './constructs/monitoring/metrics';
export type { Monitoring, MonitoringProps } from './constructs/monitoring/monitoring';
export type { SagaProps } from './constructs/props';
export { Saga } from './constructs/saga';
export { SagaStack, type SagaStackProps } from './constructs/saga-stack';
export type { Json, JsonObject } from './contract/data/json';
export type { Envelope } from './contract/integrations';
export type {
  Action,
  ActionStep,
  AgentStep,
  Approval,
  Call,
  ChildStep,
  Effect,
  ErrorRule,
  FailStep,
  Find,
  GroupStep,
  Guardrail,
  LoopStep,
  Manifest,
  McpTarget,
  PlannerSettings,
  RetryPolicy,
  Risk,
  RollbackSettings,
  SignalStep,
  Step,
  StepBase,
  Target,
  Template,
  Tool,
  WaitStep,
} from './contract/manifest/manifest';
export type { SlackSettings } from './contract/slack-settings';
export {
  type ActionName,
  type ActionsOf,
  type DefinedSaga,
  defineSaga,
  type SagaDefinition,
  type StepDefinition,
} from './spec/define-saga';
export { type Diagnostic, formatDiagnostic, type Severity, SpecError } from './spec/diagnostic';
export type { SpecInput } from './spec/load';
export type { ErrorRuleSpec, SagaSpec, StepSpec } from './spec/schema';
