/** By the name of a function of the product, the bug that takes its place. It is handed the real one. */
export const planted = new Map();

/** A factory for `vi.mock`, whose module's named functions give way to planted bugs. */
export const withBugs = (names) => async (load) => {
  const real = await load();
  const wrap = (name) => [
    name,
    (...args) => (planted.get(name) ?? ((own, ...rest) => own(...rest)))(real[name], ...args),
  ];
  return { ...real, ...Object.fromEntries(names.map(wrap)) };
};
