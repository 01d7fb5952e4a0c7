// polkadot-api: connect, read, quote a fee, and follow a transfer and a failure to finality.
import { json } from 'node:stream/consumers';
import { sr25519CreateDerive } from '@polkadot-labs/hdkd';
import { DEV_MINI_SECRET, ss58Address } from '@polkadot-labs/hdkd-helpers';
import { createClient, Enum } from 'polkadot-api';
import { getTxCreator } from 'polkadot-api/tx-creator';
import { getWsProvider } from 'polkadot-api/ws';
import { WebSocket } from 'ws';

const { url, amount, bob } = await json(process.stdin);
const keys = sr25519CreateDerive(DEV_MINI_SECRET)('//Alice');
const alice = getTxCreator(keys.publicKey, 'Sr25519', keys.sign);
globalThis.WebSocket ??= WebSocket; // Node 20 has none.
const client = createClient(getWsProvider(url));
const api = client.getUnsafeApi();
const transferOf = (value) => api.tx.Balances.transfer_keep_alive({ dest: Enum('Id', bob), value });

const before = await client.getFinalizedBlock();
const estimatedFee = await transferOf(BigInt(amount)).getEstimatedFees(alice);
const sent = await transferOf(BigInt(amount)).createAndSubmit(alice);
const refused = await transferOf(2n ** 127n).createAndSubmit(alice);
const metadata = await client.getMetadata(refused.block.hash);

console.log(
  JSON.stringify({
    metadata: `V${metadata[4]}`,
    estimatedFee: String(estimatedFee),
    paidFee: String(sent.events.find(({ type }) => type === 'TransactionPayment').value.value.actual_fee),
    balance: String((await api.query.System.Account.getValue(bob)).data.free),
    oldBalance: String((await api.query.System.Account.getValue(bob, { at: before.hash })).data.free),
    nonce: await api.apis.AccountNonceApi.account_nonce(ss58Address(keys.publicKey)),
    error: refused.dispatchError.value.value.type,
    accounts: (await api.query.System.Account.getEntries()).length,
  }),
);
client.destroy();
