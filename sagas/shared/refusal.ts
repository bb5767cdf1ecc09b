/** An error thrown before anything was done. A saga lists its name under `rejects`. */
export function refusal(name: string, message: string): Error {
  return Object.assign(new Error(message), { name });
}
