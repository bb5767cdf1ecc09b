import { Annotations, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { type CompiledSaga, compileSaga } from '../compile/compile';
import { overridableVars } from '../contract/manifest/vars';
import { formatDiagnostic, suggest } from '../spec/diagnostic';
import { checkActionSettings, singledOut } from './functions/handler-props';
import type { SagaProps } from './props';

/** Compiles a construct's saga, and refuses props that do not fit it. */
export function compileProps(scope: Construct, props: SagaProps): CompiledSaga {
  const { spec, approvers, vars = {}, sharedFunction } = props;
  const compiled = compileSaga(spec, {
    approvers,
    varNames: Object.keys(vars),
    sharedFunction: sharedFunction ? { except: singledOut(props) } : undefined,
  });
  const { manifest } = compiled;
  for (const warning of compiled.warnings)
    Annotations.of(scope).addWarningV2(`cdk-saga:${warning.rule}`, formatDiagnostic(warning));
  if (Token.isUnresolved(JSON.stringify(manifest))) {
    throw new Error(
      `The saga ${manifest.saga} has a CDK token in its spec or its approvers, which are fixed at synth. Pass the value in "vars".`,
    );
  }
  const known = Object.keys(overridableVars(manifest));
  const unknown = Object.keys(vars).find((name) => !known.includes(name));
  if (unknown)
    throw new Error(
      `The saga ${manifest.saga} has no var "${unknown}". ${suggest(unknown, known, 'Declare it under "vars".')}`,
    );
  checkActionSettings(manifest, props);
  return compiled;
}
