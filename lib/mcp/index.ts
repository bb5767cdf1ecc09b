export type { AgentTool, CallOptions, OutsideAgent } from '../client/outside-agent';
export type { Json, JsonObject } from '../contract/data/json';
export type { Failure } from '../contract/errors';
export type { AgentStatus, CallResult, ToolDescription } from '../contract/outside-agent';
export { type ChooseAgent, sagaMcpHandler } from './http-handler';
export { sagaMcpServer } from './server';
