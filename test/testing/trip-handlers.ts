const create = (_input, { step }) => ({ ref: `ref-${step}` });
const remove = () => null;

export { create as book, create as charge, create as issue, remove as cancel, remove as refund };
