// The names that test sagas call. A Trial answers the calls itself; these serve where a saga is bundled or run by the CLI.
const echo = (input, context) => ({ ref: `ref-${context.step}`, got: input });

export const seek = () => null;
export { echo as make, echo as send, echo as unmake, echo as refund, echo as look, echo as apologise };
