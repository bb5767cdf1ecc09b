// A function that is none of the saga's, for a `lambda` target.
exports.handler = async ({ input, context }) => {
  const body = JSON.stringify({ action: context.undoing ? 'unmake' : 'make', input, context });
  const { error, output } = await (await fetch(process.env.WORLD_URL, { method: 'POST', body })).json();
  if (error) throw Object.assign(new Error('The world says no.'), { name: error });
  return output;
};
