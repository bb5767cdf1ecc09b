export type { ModelReply, ScriptedModel } from '../local/scripted-model';
export type { RunReport } from '../runtime/report';
export { withoutAssetHashes } from './snapshot';
export type { TestAction, TestSagaOptions } from './test-options';
export { type TestCall, type TestResult, testSaga } from './test-saga';
