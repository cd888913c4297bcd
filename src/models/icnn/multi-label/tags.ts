/** Sets of tags, as rows of zeros and ones. */
import { sum } from "../../../autodiff/reductions.js";
import { checkNotEmpty, outOfRange } from "../../../common/errors.js";
import type { Task } from "../../../common/task.js";
import { type Matrix, readLargeTable, type Table } from "../../../tensor/arguments.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { chunks, tableRows } from "../../data/rows.js";
import { readExamples } from "../../training/fitting.js";

interface Tagged {
  table: Table;
  tags: Table;
  /** Whether every row has a tag. */
  isAlwaysTagged: boolean;
}

export function isChosen(soft: number): number {
  return Number(soft >= 0.5);
}

/** F1, averaged over the rows. A row that has no tag and gets none scores 1. */
export function meanF1(soft: Tensor, tags: Table): number {
  const truth = new Float64Array(tags.columns);
  let total = 0;
  for (let i = 0; i < tags.rows; i++) {
    tags.copyRow(i, truth);
    let [common, both] = [0, 0];
    for (let k = 0; k < truth.length; k++) {
      const chosen = isChosen(soft.data[i * truth.length + k]);
      common += chosen * truth[k];
      both += chosen + truth[k];
    }
    total += both === 0 ? 1 : (2 * common) / both;
  }
  return total / tags.rows;
}

export function* readTagged(
  [X, Y]: [Matrix, Matrix],
  names: string[],
  columns?: number,
  tagColumns?: number,
): Task<Tagged> {
  const table = yield* readExamples(X, names[0], columns);
  const tags = yield* readLargeTable(Y, names[1], { rows: table.rows, columns: tagColumns });
  checkNotEmpty(names[1], tags.rows, tags.columns);
  let isAlwaysTagged = true;
  for (const rows of chunks(tags.rows)) {
    const chunk = tableRows(tags, rows);
    const bad = chunk.data.findIndex((value) => value !== 0 && value !== 1);
    if (bad >= 0) {
      throw outOfRange(
        `${names[1]}[${rows[Math.floor(bad / tags.columns)]}][${bad % tags.columns}]`,
        chunk.data[bad],
        "0 or 1",
      );
    }
    isAlwaysTagged &&= !sum(chunk, 1).data.includes(0);
    yield;
  }
  return { table, tags, isAlwaysTagged };
}
