// What the test passes to each client's script, and how the script answers.
import { text } from "node:stream/consumers";

export const given = JSON.parse(await text(process.stdin));

/** A promise of the first value that `listen` reports. Wrapped, so that awaiting the set-up does not await it. */
export async function first(listen) {
  let report;
  const heard = new Promise((resolve) => (report = resolve));
  await listen(report);
  return { heard };
}

export function answer(result) {
  const json = JSON.stringify(result, (_, value) => (typeof value === "bigint" ? Number(value) : value));
  process.stdout.write(json, () => process.exit(0));
}
