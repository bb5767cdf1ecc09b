import Ajv, { type ValidateFunction } from 'ajv';
import validate from 'asl-validator';

let compiled: ValidateFunction;

/** What asl-validator finds wrong with a definition; empty if nothing. */
export function aslProblems(definition) {
  // It makes an Ajv for each call, and compiling its schemas takes far longer than checking a machine.
  const own = Ajv.prototype.validate;
  Ajv.prototype.validate = function (schema, data) {
    if (!String(schema).includes('asl-validator')) return own.call(this, schema, data);
    compiled ??= this.getSchema(schema);
    const isValid = compiled(data);
    this.errors = compiled.errors;
    return isValid;
  };
  try {
    const { isValid, errorsText } = validate(structuredClone(definition), { checkArn: false });
    return isValid ? '' : errorsText();
  } finally {
    Ajv.prototype.validate = own;
  }
}
