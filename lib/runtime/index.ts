export type { BulkOptions, BulkRefusal, BulkResult, BulkRun } from '../client/bulk/act-on-all';
export type { BulkVerb } from '../client/bulk/verbs';
export {
  type ActOptions,
  type ResolvedAs,
  SagaClient,
  type SagaClientOptions,
  type StartOptions,
  type WaitOptions,
} from '../client/client';
export type { LocalOptions } from '../client/connection';
export type { AgentOptions, AgentTool, CallOptions, OutsideAgent } from '../client/outside-agent';
export type { RunQuery } from '../client/run-query';
export type { Json, JsonObject } from '../contract/data/json';
export type { SagaAddress } from '../contract/deployment';
export { Errors, type Failure, SagaError } from '../contract/errors';
export type { Handler, HandlerContext, LambdaContext, UndoContext, UndoHandler, Undoing } from '../contract/handler';
export type { AgentStatus, CallResult, ToolDescription } from '../contract/outside-agent';
export type { Choice, GateKind, Leftover, Outcome, Phase, Plan, PlanEntry } from '../ledger/facts';
export type { Labels, Trouble } from '../ledger/lists/tags';
export type { PlanDifference } from '../ledger/model-facts';
export type { RunStatus } from '../view/brief';
export type { RunRow } from '../view/listing';
export type { GateReport, RunReport, StepReport, StepStatus } from '../view/report';
export type { ClosingDetail, EventDetail, GateDetail, SagaEvent } from '../view/run-events';
export type { RunPage } from '../view/search';
export type { Clients } from './aws/ports';
export type { CallContext, JobRef } from './core/ports';
export type { Job, JobLike } from './operate/jobs';
export type { RangeEntry, RangeUndo } from './operate/undo-range';
