// Reads cases, and prints the root that smoldot computes for each and what it reads from our proof.
import { json } from 'node:stream/consumers';
import { calculate_state_root, decode_proof } from '@acala-network/chopsticks-executor';

const answers = [];
for (const { entries, version, proof } of await json(process.stdin)) {
  const root = await calculate_state_root(entries, version);
  answers.push({ root, proven: proof.length ? await decode_proof(root, proof) : [] });
}
console.log(JSON.stringify(answers));
