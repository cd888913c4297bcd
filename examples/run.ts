/** `npm run example -- NAME [arguments]` calls the default export of examples/NAME.ts with the list of arguments. */
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";

const [name, ...args] = process.argv.slice(2);
const known = readdirSync(__dirname)
  .filter((file) => file.endsWith(".ts") && file !== basename(__filename))
  .map((file) => basename(file, ".ts"));

if (known.includes(name)) {
  require(join(__dirname, `${name}.ts`)).default(args);
} else {
  console.error(`Usage: npm run example -- NAME [arguments]\nNAME is one of: ${known.join(", ")}`);
  process.exitCode = 1;
}
