// What a wallet does with @polkadot/api: connect, read, sign a transfer and follow it to finality.
import { json } from 'node:stream/consumers';
import { ApiPromise, Keyring, WsProvider } from '@polkadot/api';

const { url, amount } = await json(process.stdin);
// noInitWarn silences only the list of RPC methods that the library has no types for.
const api = await ApiPromise.create({ provider: new WsProvider(url), throwOnConnect: true, noInitWarn: true });
const keyring = new Keyring({ type: 'sr25519' });
const [alice, bob] = ['//Alice', '//Bob'].map((uri) => keyring.addFromUri(uri));

const finalize = (call) =>
  new Promise((resolve, reject) => {
    const statuses = [];
    const onStatus = (result) => {
      statuses.push(result.status.type);
      if (result.isError) reject(new Error(result.status.type));
      if (result.isFinalized) resolve({ ...result, statuses });
    };
    call.signAndSend(alice, onStatus).catch(reject);
  });

const balances = [];
await api.query.system.account(bob.address, ({ data }) => balances.push(data.free.toString()));

const transfer = api.tx.balances.transferKeepAlive(bob.address, amount);
const { partialFee } = await transfer.paymentInfo(alice);
const sent = await finalize(transfer);
const overdraft = api.tx.balances.transferKeepAlive(bob.address, 2n ** 127n);
const refused = await finalize(overdraft);
const nested = await finalize(api.tx.sudo.sudoAs(alice.address, api.tx.utility.batchAll([overdraft])));

const eventOf = ({ events }, name) => events.find(({ event }) => event.method === name).event;
const errorName = (error) => api.registry.findMetaError(error.asModule).name;

const blockHash = sent.status.asFinalized;
const { author, block, justifications } = await api.derive.chain.getBlock(blockHash);
const [engine, encoded] = justifications.unwrap()[0];
const before = await api.at(block.header.parentHash);

console.log(
  JSON.stringify({
    chain: api.runtimeChain.toString(),
    statuses: sent.statuses,
    events: sent.events.map(({ event }) => `${event.section}.${event.method}`),
    estimatedFee: partialFee.toString(),
    paidFee: eventOf(sent, 'TransactionFeePaid').data[1].toString(),
    balances,
    oldBalance: (await before.query.system.account(bob.address)).data.free.toString(),
    error: errorName(refused.dispatchError),
    sudoError: errorName(eventOf(nested, 'SudoAsDone').data[0].asErr),
    accounts: (await api.query.system.account.keys()).length,
    author: author.toString(),
    blockHash: blockHash.toHex(),
    headerHash: block.header.hash.toHex(),
    engine: engine.toUtf8(),
    justified: api.createType('GrandpaJustification', encoded.toU8a(true)).commit.targetHash.toHex(),
  }),
);
await api.disconnect();
