export type { ListEffects } from '../simulate/real/listing';
export { type SimulateOptions, type Simulation, simulate } from '../simulate/simulate';
export type { TestAction } from '../simulate/subject';
export type { ScenarioResult, Violation } from '../simulate/violations';
export type { RunReport } from '../view/report';
export { withoutAssetHashes } from './snapshot';
export type { ModelReply, TestSagaOptions } from './test-options';
export { type TestCall, type TestResult, testSaga } from './test-saga';
