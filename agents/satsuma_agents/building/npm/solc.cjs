// solc-js behind solc's command line. It is given no import callback, so it reads no file.
const fs = require("fs");

if (process.argv.includes("--version")) {
  const { version } = require("solc/package.json");
  console.log(`solc, the solidity compiler commandline interface\nVersion: ${version}`);
} else {
  process.stdout.write(require("solc").compile(fs.readFileSync(0, "utf8")));
}
