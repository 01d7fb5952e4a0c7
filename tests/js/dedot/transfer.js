// dedot: connect, read, quote a fee, and follow a transfer and a failure to finality.
import { json } from 'node:stream/consumers';
import { Keyring } from '@polkadot/keyring';
import { cryptoWaitReady } from '@polkadot/util-crypto';
import { LegacyClient, WsProvider } from 'dedot';

const { url, amount, bob } = await json(process.stdin);
await cryptoWaitReady();
const alice = new Keyring({ type: 'sr25519' }).addFromUri('//Alice');
const client = await LegacyClient.new(new WsProvider(url));

const transfer = client.tx.balances.transferKeepAlive(bob, BigInt(amount));
const { partialFee } = await transfer.paymentInfo(alice.address);
const sent = await transfer.signAndSend(alice).untilFinalized();
const refused = await client.tx.balances.transferKeepAlive(bob, 2n ** 127n).signAndSend(alice).untilFinalized();
const genesis = await client.at(client.genesisHash);

console.log(
  JSON.stringify({
    metadata: client.metadata.version,
    estimatedFee: String(partialFee),
    paidFee: String(client.events.transactionPayment.TransactionFeePaid.find(sent.events).palletEvent.data.actualFee),
    balance: String((await client.query.system.account(bob)).data.free),
    oldBalance: String((await genesis.query.system.account(bob)).data.free),
    nonce: await client.call.accountNonceApi.accountNonce(alice.address),
    error: client.registry.findErrorMeta(refused.dispatchError).name,
    accounts: (await client.query.system.account.entries()).length,
  }),
);
await client.disconnect();
