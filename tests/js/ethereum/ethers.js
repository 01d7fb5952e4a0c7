// Deploys the specimen with ethers, uses it, and reports what ethers saw.
import { ContractFactory, JsonRpcProvider, Wallet, WebSocketProvider } from "ethers";
import { answer, first, given } from "./given.js";

// By default ethers reuses an answer for 250 ms, which is stale on a chain that seals at once.
const provider = new JsonRpcProvider(given.http, undefined, { cacheTimeout: -1, pollingInterval: 50 });
const socket = new WebSocketProvider(given.ws);
const mined = async (sent) => (await sent).wait();

const specimen = await new ContractFactory(given.abi, given.bytecode, new Wallet(given.key, provider)).deploy();
const deployed = await mined(specimen.deploymentTransaction());

const installed = await first((report) =>
  provider.on("debug", ({ payload }) => payload?.method === "eth_getFilterChanges" && report()),
);
const filter = await first((report) => specimen.once(specimen.filters.Stored(null, 2), report));
await installed.heard;
await socket.getBlockNumber();
const pending = await first((report) => socket.once("pending", report));
const head = await first((report) => socket.once("block", report));
const log = await first((report) => specimen.connect(socket).once("Stored", (_, value) => report(value)));
await socket.send("eth_chainId", []); // The socket answers in order, so the subscriptions have begun.

const { gasPrice } = await provider.getFeeData();
const estimate = await specimen.store.estimateGas(1);
const receipts = [
  await mined(specimen.store(1, { type: 0, gasPrice })),
  await mined(specimen.store(2, { type: 1, gasPrice, accessList: [[specimen.target, []]] })),
  await mined(specimen.store(3)),
];
const transactions = await Promise.all(receipts.map((each) => each.getTransaction()));
const revert = (error) => specimen.interface.parseError(error.data);
const reverts = [
  await specimen.storeThenRevert.staticCall(4).catch(revert),
  await specimen.revertCustom.estimateGas().catch(revert),
];

answer({
  hashes: receipts.map((each) => each.hash),
  types: transactions.map((each) => each.type),
  estimate,
  gasUsed: receipts[0].gasUsed,
  history: await Promise.all(receipts.map((each) => specimen.stored({ blockTag: each.blockNumber }))),
  logged: (await specimen.queryFilter("Stored", deployed.blockNumber)).map((each) => each.args.value),
  filtered: [(await filter.heard).args.value],
  reverts: reverts.map(({ name, args }) => [name, ...args]),
  baseFees: (await provider.send("eth_feeHistory", ["0x2", "latest", [50]])).baseFeePerGas.map(Number),
  heard: { pending: await pending.heard, block: await head.heard, value: await log.heard },
});
