// Deploys the specimen with viem, uses it, and reports what viem saw.
import { createWalletClient, getContract, http, publicActions, webSocket } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { answer, first, given } from "./given.js";

const { abi, bytecode } = given;
const account = privateKeyToAccount(given.key);
const connect = (transport) => createWalletClient({ account, transport, pollingInterval: 50, cacheTime: 0 }).extend(publicActions);
const client = connect(http(given.http));
const socket = connect(webSocket(given.ws));
const mined = async (sent) => client.waitForTransactionReceipt({ hash: await sent });

const deployed = await mined(client.deployContract({ abi, bytecode }));
const address = deployed.contractAddress;
const specimen = getContract({ abi, address, client });

const filter = await specimen.createEventFilter.Stored({ value: 2n });
const [pending, head, log] = await Promise.all([
  first((report) => socket.transport.subscribe({ params: ["newPendingTransactions"], onData: report })),
  first((report) => socket.watchBlocks({ onBlock: report })),
  first((report) => socket.watchContractEvent({ abi, address, onLogs: report })),
]);
await socket.getBlockNumber(); // The socket answers in order, so the subscriptions have begun.

const gasPrice = await client.getGasPrice();
const estimate = await specimen.estimateGas.store([1n]);
const receipts = [
  await mined(specimen.write.store([1n], { gasPrice })),
  await mined(specimen.write.store([2n], { gasPrice, accessList: [{ address, storageKeys: [] }] })),
  await mined(specimen.write.store([3n])),
];
const transactions = await Promise.all(receipts.map((each) => client.getTransaction({ hash: each.transactionHash })));
const revert = (error) => error.walk((cause) => cause.data?.errorName).data;
const reverts = [
  await specimen.simulate.storeThenRevert([4n]).catch(revert),
  await specimen.estimateGas.revertCustom().catch(revert),
];

answer({
  hashes: receipts.map((each) => each.transactionHash),
  types: transactions.map((each) => Number(each.typeHex)),
  estimate,
  gasUsed: receipts[0].gasUsed,
  history: await Promise.all(receipts.map(({ blockNumber }) => specimen.read.stored({ blockNumber }))),
  logged: (await specimen.getEvents.Stored({}, { fromBlock: deployed.blockNumber })).map((each) => each.args.value),
  filtered: (await client.getFilterChanges({ filter })).map((each) => each.args.value),
  reverts: reverts.map(({ errorName, args }) => [errorName, ...args]),
  baseFees: (await client.getFeeHistory({ blockCount: 2, rewardPercentiles: [50] })).baseFeePerGas,
  heard: {
    pending: (await pending.heard).result,
    block: (await head.heard).number,
    value: (await log.heard)[0].args.value,
  },
});
