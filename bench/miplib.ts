/** `npm run bench:miplib -- folder` times the easy programs of MIPLIB 3. It takes too long to be a suite. */
import { join } from "node:path";
import { miplibPrograms } from "../conformance/sets/miplib3.js";
import { rowsOf } from "./mip-rows.js";
import { formatRow, TABLE_HEAD } from "./table.js";

async function main(folder: string): Promise<void> {
  const easy = miplibPrograms(join(folder, "miplib3")).filter(({ set }) => set === "easy");
  console.log(TABLE_HEAD);
  for await (const row of rowsOf(
    "MIPLIB 3",
    easy.map(({ name, read }) => [name, read()]),
  ))
    console.log(formatRow(row));
}

main(process.argv[2] ?? "../shared/data").then(() => process.exit());
