// What the Apps explorer asks of @polkadot/api: its start-up, chain state, accounts, blocks and sudo.
import { json } from 'node:stream/consumers';
import { ApiPromise, Keyring, WsProvider } from '@polkadot/api';

const { url } = await json(process.stdin);
const api = await ApiPromise.create({ provider: new WsProvider(url), throwOnConnect: true, noInitWarn: true });
const pair = (type, uri) => new Keyring({ type }).addFromUri(uri);
const alice = pair('sr25519', '//Alice');
const others = ['ed25519', 'ecdsa'].map((type) => pair(type, '//Zoe'));

const finalize = (call, signer) =>
  new Promise((resolve, reject) => {
    const onStatus = (result) => {
      if (result.isError) reject(new Error(result.status.type));
      if (result.isFinalized) resolve(result);
    };
    call.signAndSend(signer, onStatus).catch(reject);
  });
const namesOf = (events) => events.map(({ event }) => `${event.section}.${event.method}`);

const authors = new Set();
await api.derive.chain.subscribeNewHeads(({ author, number }) => number.isEmpty || authors.add(`${author}`));

// Sudo, with calls inside calls, funds one signer of each other scheme.
const grants = others.map(({ address }) => api.tx.balances.forceSetBalance(address, 10n ** 21n));
const granted = await finalize(api.tx.sudo.sudo(api.tx.utility.batchAll(grants)), alice);
const remarks = await Promise.all(others.map((each) => finalize(api.tx.system.remarkWithEvent('hi'), each)));

// The block page.
const { extrinsics } = await api.derive.chain.getBlockByNumber(1);
const { extrinsic, dispatchInfo } = extrinsics[1];
const quote = await api.rpc.payment.queryInfo(extrinsic.toHex(), api.genesisHash);
const { inclusionFee } = await api.rpc.payment.queryFeeDetails(extrinsic.toHex());
const { baseFee, lenFee, adjustedWeightFee } = inclusionFee.unwrap();
const called = await api.call.transactionPaymentApi.queryInfo(extrinsic.toU8a(), extrinsic.encodedLength);

// Dry runs: one that succeeds, one whose call fails, and one that no block would take.
const dryRun = async (call, options) => {
  const signed = await call.signAsync(alice, options);
  return (await api.rpc.system.dryRun(signed.toHex())).toJSON();
};
const dryRuns = [
  await dryRun(api.tx.system.remark('hi')),
  await dryRun(api.tx.balances.forceSetBalance(alice.address, 0)),
  await dryRun(api.tx.system.remark('hi'), { nonce: 0 }),
];

// The chain state page: every storage item and constant is read, and everything has its documentation.
const members = (sections) => Object.values(sections).flatMap(Object.values);
const items = members(api.query);
const stored = await Promise.all(items.map((item) => (item.creator.meta.type.isMap ? item.entries() : item())));
[stored.flat(2), members(api.consts)].flat().forEach((value) => value?.toHuman?.());
const described = [...items.map(({ creator }) => creator), ...[api.consts, api.tx, api.events, api.errors].flatMap(members)];

const account = await api.derive.balances.all(alice.address);
const { proof } = await api.rpc.state.getReadProof([api.query.system.account.key(alice.address)]);

console.log(
  JSON.stringify({
    chainType: `${await api.rpc.system.chainType()}`,
    metadata: api.runtimeMetadata.version,
    blockTimeMs: api.consts.aura.slotDuration.toNumber(),
    best: [await api.derive.chain.bestNumber(), await api.derive.chain.bestNumberFinalized()].map(Number),
    authors: [...authors],
    root: `${await api.query.sudo.key()}`,
    sudoEvents: namesOf(granted.events),
    innerCalls: extrinsic.method.args[0].args[0].map(({ method }) => method),
    remarkers: remarks.map(({ events }) => `${events.find(({ event }) => event.method === 'Remarked').event.data[0]}`),
    signers: others.map(({ address }) => address),
    fees: [quote.partialFee, baseFee.add(lenFee).add(adjustedWeightFee), called.partialFee].map(String),
    weights: [called.weight.refTime, dispatchInfo.weight.refTime].map(String),
    dryRuns,
    undocumented: described.filter(({ meta }) => !meta.docs.join('')).map(({ meta }) => `${meta.name}`),
    nonce: account.accountNonce.toNumber(),
    transferable: String(account.availableBalance),
    accountInfo: `${(await api.derive.accounts.info(alice.address)).accountId}`,
    proofNodes: proof.length,
  }),
);
await api.disconnect();
